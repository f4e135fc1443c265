// Mahalanobis distances of eight pixels at once, each under a matrix of its own. A lane of every vector
// belongs to one pixel, which for small matrices is many times quicker than a call to LAPACK for each.
#pragma once

#include "core/cell.h"

enum { LANES = 8, PANEL_ROWS = 4 };

typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

typedef struct {
    int64_t size;
    // The caller fills a lane of these three. The sums may be taken about any origin, if it is the same one.
    Lanes *count;
    Lanes *sums;     // size
    Lanes *products; // a lower triangle, row by row, and then the pixel itself as row `size`
    // With S the centred products and z the centred pixel: the pivots of S = L D L', and then -z' S^-1 z.
    Lanes *pivots;
    Lanes *reciprocals, *panel;
} DistanceBatch;

// Returns the rows that each array of a batch needs room for, which come in whole panels.
static inline int64_t distances_rows(int64_t size)
{
    return round_up(size + 1, PANEL_ROWS);
}

// Fills in the pivots, and destroys the products. `shrinkage` is as in matrix_shrink.
void distances_solve(const DistanceBatch *batch, double shrinkage);
