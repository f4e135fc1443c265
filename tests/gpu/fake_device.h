// A GPU in software. It does work only when that is waited for, so a missing wait gives a wrong result; it
// has a memory cap, a slow clock and a watchdog; and its errors are late and sticky.
#pragma once

#include "gpu/device.h"

typedef struct {
    int cards;
    int64_t device_bytes;   // that can really be had
    int64_t reported_bytes; // as free; more, when another program takes them first
    int64_t pinned_bytes;
    double products_per_ms;
    double watchdog_ms; // 0 for none
    int fp64_ratio;
    int architecture; // 75 for sm_75
    bool refuses_int8;
    bool busy;            // another process has it in exclusive mode
    int64_t failing_call; // counted from 1 over all devices; 0 for none
} FakeSettings;

typedef struct {
    int64_t calls;
    int64_t open_devices, device_bytes, pinned_bytes; // now
    int64_t peak_device_bytes;
    int64_t launches;
    double longest_launch_ms;
    void *followed_stream;
    int64_t follows[QUEUE_COUNT];
} FakeRecord;

extern const DeviceCalls fake_calls;

// These may be used while no device call runs.
extern FakeSettings fake_settings;
extern FakeRecord fake_record;
void fake_reset(void); // to one roomy and fast card
