// Calls to one device. The first fault stands, as it does in CUDA: after it, calls do nothing.
#pragma once

#include "gpu/device.h"

typedef struct {
    const DeviceCalls *calls;
    Device *device;
    bool failed;
    Fault fault;
    const char *doing; // what the card was last asked for, for messages
} Channel;

#define CALL(channel, call, ...)                                                                             \
    ((channel)->failed =                                                                                     \
         (channel)->failed || !(channel)->calls->call((channel)->device, __VA_ARGS__, &(channel)->fault))

static inline void channel_note(Channel *channel, const char *doing)
{
    if (!channel->failed)
        channel->doing = doing;
}

// Records a fault that was found outside CALL, unless the channel has one.
static inline void channel_fail(Channel *channel, const Fault *fault)
{
    if (!channel->failed)
        channel->fault = *fault;
    channel->failed = true;
}

// Waits for all that was queued, and returns whether the device is sound.
static inline bool channel_finish(Channel *channel)
{
    channel->failed = channel->failed || !channel->calls->finish(channel->device, &channel->fault);
    return !channel->failed;
}
