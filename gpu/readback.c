#include "gpu/readback.h"

#include "base/parallel.h"

#include <pthread.h>

// What the threads of one readback_merge share.
typedef struct {
    const Readback *readback;
    Moments *totals;
    pthread_mutex_t lock; // of the channel
} Merging;

static bool break_channel(Merging *merging, const Fault *fault)
{
    pthread_mutex_lock(&merging->lock);
    channel_fail(merging->readback->channel, fault);
    pthread_mutex_unlock(&merging->lock);
    return false;
}

static bool download_group(Merging *merging, int64_t group, int event, Moments *moments)
{
    Channel *channel = merging->readback->channel;
    const int64_t bytes = moments_bytes(moments->bands);
    pthread_mutex_lock(&merging->lock);
    CALL(channel, download, QUEUE_COMPUTE, moments->cells, merging->readback->cells + group * bytes, bytes);
    CALL(channel, record, QUEUE_COMPUTE, event);
    const bool queued = !channel->failed;
    pthread_mutex_unlock(&merging->lock);
    if (!queued)
        return false;
    Fault fault;
    return channel->calls->wait(channel->device, event, &fault) || break_channel(merging, &fault);
}

static bool merge_group(void *user, int thread, int64_t group, Error *error)
{
    (void)error;
    Merging *merging = user;
    const Readback *readback = merging->readback;
    Moments *total = &merging->totals[group];
    if (!readback->counts[group])
        return true;
    Moments arrived = {total->bands, total->exact, readback->live_bands,
                       (void *)(readback->room + thread * moments_bytes(total->bands))};
    if (!download_group(merging, group, readback->first_event + thread, &arrived))
        return false;
    // The count comes from the same product as the sums, so a lost launch shows in it.
    if (moments_count(&arrived) != readback->counts[group])
        return break_channel(merging,
                             &(Fault){FAULT_OTHER, "the card's count of pixels is not the number sent"});
    moments_shift(&arrived, readback->bias);
    // A copy is quicker than a merge, and does not read fresh pages before it writes them.
    if (moments_admit(total, arrived.live_bands) && moments_count(total) == 0)
        moments_copy(total, &arrived);
    else
        moments_merge(total, &arrived);
    return true;
}

void readback_merge(const Readback *readback, Moments *totals)
{
    channel_note(readback->channel, "reading the sums back");
    Merging merging = {readback, totals, PTHREAD_MUTEX_INITIALIZER};
    if (!parallel_for(readback->threads, readback->groups, merge_group, &merging, &(Error){0}))
        break_channel(&merging, &(Fault){FAULT_OTHER, "out of host memory"});
    pthread_mutex_destroy(&merging.lock);
}
