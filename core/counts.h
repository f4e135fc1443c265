// What was seen of a cube's chosen pixels, apart from their moments.
#pragma once

#include "base/arena.h"
#include "core/fill_signs.h"

// A band that the file marks bad never causes a pixel to be rejected. It is called spoilt once it is invalid
// in a pixel that counts, as its sums are then worthless. These numbers are stored in .hcs files.
typedef enum { BAND_BAD = 2, BAND_SPOILT = 4 } BandMark;

typedef struct {
    int64_t bands;
    int64_t chosen;   // pixels, or pairs of them for noise
    int64_t seen;     // chosen pixels with any valid value
    int64_t *invalid; // for each band: how many of those seen are invalid in it; 0 for a bad band
    bool *live;       // for each band: whether it had a valid value; a bad band is live if any other is
    uint8_t *marks;   // for each band: its BandMarks
    FillSigns signs;
} PixelCounts;

enum { COUNTS_BYTES_PER_BAND = sizeof(int64_t) + sizeof(bool) + sizeof(uint8_t) };

bool counts_init(PixelCounts *counts, int64_t bands, Arena *arena, Error *error);
void counts_clear(PixelCounts *counts);
void counts_merge(PixelCounts *into, const PixelCounts *from);
int64_t counts_live_bands(const PixelCounts *counts);
int64_t counts_marked_bands(const PixelCounts *counts, BandMark mark);
// Makes the bands that have this mark dead.
void counts_drop_bands(const PixelCounts *counts, BandMark mark);
