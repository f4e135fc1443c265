#include "api/starter.h"

#include "api/job.h"
#include "gpu/gpu.h"

_Static_assert((int)MAX_GPUS <= (int)MAX_CARDS, "every card that can be named must fit");

static GpuSettings settings_for(const Job *job, int present)
{
    const Options *options = job->options;
    GpuSettings settings = {.cards = {job->team.local_rank % present},
                            .card_count = 1,
                            .max_launch_ms = options->max_launch_ms,
                            .fp64 = options->gpu_route == ROUTE_CHOICE_FP64};
    const bool all = options->device.kind == DEVICE_ALL_GPUS;
    const int listed = all ? (int)min64(present, MAX_CARDS) : options->device.gpu_count;
    for (int i = 0; i < listed; i++)
        settings.cards[i] = all ? i : options->device.gpus[i];
    // The ranks on a machine take one of the listed cards each.
    if (listed && job->team.size > 1)
        settings.cards[0] = settings.cards[job->team.local_rank % listed];
    else if (listed)
        settings.card_count = listed;
    return settings;
}

static Backend *create(Starter *starter, Error *error)
{
    const DeviceCalls *calls = gpu_load(error);
    int present = 0;
    if (!calls || !gpu_count(calls, &present, error))
        return NULL;
    starter->present = true;
    const GpuSettings settings = settings_for(starter->job, present);
    Backend *gpu = gpu_create(calls, &settings, error);
    for (int i = 0; gpu && i < settings.card_count; i++) {
        DeviceFacts facts;
        if (!gpu_describe(calls, settings.cards[i], &facts, error)) {
            gpu->destroy(gpu);
            return NULL;
        }
        starter->slow_fp64 |= facts.fp64_ratio >= SLOW_FP64_RATIO;
    }
    return gpu;
}

static void *start(void *argument)
{
    Starter *starter = argument;
    starter->gpu = create(starter, &starter->error);
    starter->done = true;
    return NULL;
}

void starter_begin(Starter *starter, const Job *job)
{
    *starter = (Starter){.job = job};
    starter->running = pthread_create(&starter->thread, NULL, start, starter) == 0;
    if (!starter->running)
        start(starter);
}

bool starter_done(const Starter *starter)
{
    return starter->done;
}

void starter_wait(Starter *starter)
{
    if (starter->running)
        pthread_join(starter->thread, NULL);
    starter->running = false;
}
