// Counts invalid values, at the speed of the cache.
#pragma once

#include "stream/card_slab.h"

// Dense values, as a reader delivers them.
typedef struct {
    const void *values;
    Interleave interleave;
    int64_t lines, samples, bands;
    const CardSlab *on_card; // stands in for `values` if they lie on a GPU
} Slab;

// Whether one value of the block's `band`th band is invalid. Fill is, whatever the other bands hold.
bool validity_rejects(const Validity *validity, const void *values, int64_t index, int64_t band);

// Sets, for each pixel, the number of bands in which it is invalid.
void validity_by_pixel(const Validity *validity, const Slab *slab, uint16_t *counts);

// Adds, for each band, the number of pixels with weight 1 that are invalid in it. None of those pixels is
// invalid in every band.
void validity_by_band(const Validity *validity, const Slab *slab, const uint8_t *weights, int64_t *counts);

// For each pixel with weight 1, takes off its count the invalid values that it has in the `chosen` bands.
void validity_discount(const Validity *validity, const Slab *slab, const bool *chosen, const uint8_t *weights,
                       uint16_t *counts);
