// What was seen of a cube's chosen pixels, apart from their moments.
#pragma once

#include "core/arena.h"

typedef struct {
    int64_t bands;
    int64_t chosen;   // pixels, or pairs of them for noise
    int64_t seen;     // chosen pixels with any valid value
    int64_t *invalid; // for each band: how many of those seen are invalid in it
    bool *live;       // for each band: whether it had a valid value
    // Values looked at for an undeclared fill value, and how many of them were -9999.
    int64_t probes, suspects;
} Tally;

bool tally_init(Tally *tally, int64_t bands, Arena *arena, Error *error);
void tally_clear(Tally *tally);
void tally_merge(Tally *into, const Tally *from);
int64_t tally_live_bands(const Tally *tally);
