// Keeps launches under the time limit. It starts with what a very slow card could do, and learns from each.
#pragma once

#include "gpu/device.h"

enum { PACER_EVENTS = TIMED_EVENTS, PACER_SAMPLES = PACER_EVENTS / 2 };

// A launch's cost is counted in pixels. Folding one slice's products costs about as much as SLICE_COST
// pixels.
enum { SLICE_COST = 128, SHORTEST_SLICE = 16 };

typedef struct {
    const DeviceCalls *calls;
    Device *device; // whose first PACER_EVENTS events these are
    double limit_ms;
    int64_t allowed, most_allowed; // what the next step may cost, and how far that may grow
    double longest_ms;

    struct {
        int64_t cost;   // 0 if the sample is unused
        bool largest;   // it was the largest launch of its step
        double idle_ms; // how long the host may have kept the card waiting
    } samples[PACER_SAMPLES];
    int next;
    double started;
} Pacer;

// `products` is the multiplications for each pixel in the largest launch.
void pacer_reset(Pacer *pacer, int64_t products);
// Call these two before and after the launches that are to be timed.
bool pacer_start(Pacer *pacer, Fault *fault);
bool pacer_stop(Pacer *pacer, int64_t cost, bool largest, Fault *fault);
// Learns from all that was queued.
bool pacer_collect(Pacer *pacer, Fault *fault);
