// The first step of every float kernel: eight bands of a slice, copied pixel by pixel into the L1 cache.
#pragma once

#include "cpu/float_kernel.h"

enum { SLIVER_BANDS = 8, SLIVER_PIXELS = 1024 };

// Bands past the last hold anything.
typedef struct {
    _Alignas(64) float values[SLIVER_PIXELS][SLIVER_BANDS];
    float neighbours[SLIVER_PIXELS][SLIVER_BANDS]; // only with differences
} FloatSliver;

// Needs AVX2.
void float_sliver_load(FloatSliver *sliver, const FloatSlice *slice, int64_t first_band);
