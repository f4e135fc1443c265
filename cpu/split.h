// Lets most of a whitening run in float32. What a few pivot bands predict of the others is taken out in
// float64. That holds the large terms, which would cancel, and leaves residuals of about the size of the
// noise.
//
// With z the centred pixel, a = T z[pivots] and r = z - G a, the energy |W z|^2 is |a|^2 + |W r|^2.
#pragma once

#include "base/arena.h"
#include "core/task.h"

enum { MOST_PIVOTS = 32, SPLIT_PANEL_ROWS = 8 };

// Rounding grows with the root of this ratio: the energy of a pixel's residuals, each times the length of its
// column of W, over its score. A pixel that passes it is scored in float64. docs/accuracy.md has the bound.
#define MOST_AMPLIFICATION 24.0

typedef struct {
    int64_t pivot_count;
    int64_t pivots[MOST_PIVOTS];
    double *whitener; // T, with MOST_PIVOTS columns
    double *removal;  // -G, likewise
    double *lengths;  // of the columns of W
    double *filters;  // for each direction d, the row d' W
    // W over `lengths`, in panels of rows. A panel has its columns one after the other, up to its last row's.
    float *panels;
} Split;

// The weights must be triangular. Returns NULL, with no error, where most pixels would pass
// MOST_AMPLIFICATION.
const Split *split_make(const Task *task, const Projection *projection, Arena *arena, Error *error);
