#include "gpu/pacer.h"

#include "base/clock.h"

#include <string.h>

#define SLOW_CARD_PRODUCTS_PER_MS 3e7 // FP64, on the slowest card that CUDA still supports
#define LARGEST_COST 1e7
#define USUAL_QUEUEING_MS 0.1

// The target is half the limit, which leaves room for launches that vary.
static double target_ms(const Pacer *pacer)
{
    return pacer->limit_ms / 2;
}

static int64_t bounded(double cost)
{
    return (int64_t)fmin(fmax(cost, SLICE_COST + SHORTEST_SLICE), LARGEST_COST);
}

void pacer_reset(Pacer *pacer, int64_t products)
{
    pacer->allowed = bounded(target_ms(pacer) * SLOW_CARD_PRODUCTS_PER_MS / (double)products);
    pacer->most_allowed = INT64_MAX;
    memset(pacer->samples, 0, sizeof pacer->samples);
}

static bool learn(Pacer *pacer, int sample, Fault *fault)
{
    const double cost = (double)pacer->samples[sample].cost;
    double ms = 0;
    if (cost == 0)
        return true;
    pacer->samples[sample].cost = 0;
    if (!pacer->calls->wait(pacer->device, 2 * sample + 1, fault) ||
        !pacer->calls->elapsed(pacer->device, 2 * sample, 2 * sample + 1, &ms, fault))
        return false;
    const double busy_ms = ms - pacer->samples[sample].idle_ms;
    pacer->longest_ms = fmax(pacer->longest_ms, busy_ms);
    if (busy_ms > target_ms(pacer))
        pacer->allowed = min64(pacer->allowed, bounded(cost * target_ms(pacer) / busy_ms));
    else if (pacer->samples[sample].largest)
        pacer->allowed = max64(pacer->allowed, bounded(cost * fmin(target_ms(pacer) / ms, 4)));
    pacer->allowed = min64(pacer->allowed, pacer->most_allowed);
    return true;
}

bool pacer_start(Pacer *pacer, Fault *fault)
{
    if (!learn(pacer, pacer->next, fault))
        return false;
    pacer->started = clock_seconds();
    return pacer->calls->record(pacer->device, QUEUE_COMPUTE, 2 * pacer->next, fault);
}

bool pacer_stop(Pacer *pacer, int64_t cost, bool largest, Fault *fault)
{
    const int sample = pacer->next;
    if (!pacer->calls->record(pacer->device, QUEUE_COMPUTE, 2 * sample + 1, fault))
        return false;
    // A delay on the host, as when cuBLAS loads a kernel, lies between the events but is no work of the card.
    pacer->samples[sample].idle_ms = fmax(0, (clock_seconds() - pacer->started) * 1e3 - USUAL_QUEUEING_MS);
    pacer->samples[sample].cost = cost;
    pacer->samples[sample].largest = largest;
    pacer->next = (sample + 1) % PACER_SAMPLES;
    return true;
}

bool pacer_collect(Pacer *pacer, Fault *fault)
{
    for (int i = 0; i < PACER_SAMPLES; i++)
        if (!learn(pacer, (pacer->next + i) % PACER_SAMPLES, fault))
            return false;
    return true;
}
