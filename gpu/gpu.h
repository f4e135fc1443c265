// The GPU back end. Its failures are STATUS_GPU, or STATUS_MEMORY where a smaller plan may do.
#pragma once

#include "core/backend.h"
#include "gpu/module.h"

enum { MAX_CARDS = 16 };
enum { SLOW_FP64_RATIO = 8 }; // float64 counts as slow from this ratio to float32 up

typedef struct {
    int cards[MAX_CARDS]; // may repeat
    int card_count;
    double max_launch_ms;
    RouteChoice route;
} GpuSettings;

Backend *gpu_create(const DeviceCalls *calls, const GpuSettings *settings, Error *error);
