// The stored pixels of one group, as the gas filters read them.
#pragma once

#include "core/cube.h"

enum { GAS_CHUNK = 128 }; // pixels that are widened at a time; they stay in a core's own cache

typedef struct {
    const void *values; // pixel after pixel
    SampleType type;
    int64_t bands;
    const double *gains, *offsets; // a value is stored x gain + offset; both NULL for the stored value itself
    bool logarithm;                // the filter takes the logarithm of each value
    // For each band, whether it is left out of the filter, and so reads as 0. It may be NULL.
    const bool *dead;

    uint32_t *numbers;  // the places of the group's pixels in `values`
    int64_t count;      // of those pixels, all of which are scored
    int64_t background; // how many of them, from the first, make the statistics
} GasPixels;

// Writes `count` pixels, less `origin`, to the rows of `rows`.
void gas_pixels_load(const GasPixels *pixels, const uint32_t *numbers, int64_t count, const double *origin,
                     double *rows);

// Takes out the wild pixels, whose largest value is hundreds of times that of a typical pixel. No ground is
// that bright.
void gas_pixels_drop_wild(GasPixels *pixels);
// The background's mean, and its sums of centred products. `rows` has room for GAS_CHUNK pixels.
void gas_pixels_moments(const GasPixels *pixels, double *mean, double *products, double *rows);
