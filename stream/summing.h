// The work of adding pixels, or the differences between neighbours, to the moments of their groups.
#pragma once

#include "stream/work.h"

typedef struct {
    Work work;
    Moments *totals; // for each group of the pass
    // Where the totals are of scaled values, this turns the cube's stored values into those.
    Scaling scaling;
    bool rescales;

    Arena arena;
    Moments *added; // what the back end adds to: the totals, or moments of the stored values
    int64_t groups;
} Summing;

Summing summing_of(Task task, Moments *totals, PixelCounts *counts);
