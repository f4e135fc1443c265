// One entry of a set of moments, and the arithmetic on it that the host and the GPU share.
#pragma once

#include "base/numbers.h"

#include <math.h>

__extension__ typedef __int128 Wide;

typedef union {
    Wide exact;
    uint64_t halves[2]; // of `exact`, the lower first, for loops that are to be vectorised
    struct {
        double high, low; // the value is their sum
    } real;
} Cell;

// Cells form a lower triangle, row by row: column <= row.
PORTABLE int64_t cell_index(int64_t row, int64_t column)
{
    return row * (row + 1) / 2 + column;
}

PORTABLE int64_t cell_count(int64_t bands)
{
    return cell_index(bands + 1, 0);
}

// Knuth's two-sum: what rounding drops from `high` is kept in `low`.
PORTABLE void cell_add(Cell *cell, double value)
{
    const double sum = cell->real.high + value, taken = sum - cell->real.high;
    cell->real.low += (cell->real.high - (sum - taken)) + (value - taken);
    cell->real.high = sum;
}

// Chan's update. Joins `count` pixels, whose mean is origin + offset, to the mean of `before` pixels.
// Returns d, such that the centred products of bands i and j grow by d_i d_j.
PORTABLE double cell_join_mean(Cell *mean, int64_t before, double origin, double offset, int64_t count)
{
    if (before == 0) {
        mean->real.high = origin;
        mean->real.low = offset;
    }
    const double share = (double)count / (double)(before + count);
    const double gap = (origin - mean->real.high) + (offset - mean->real.low);
    const double step = mean->real.low + gap * share;
    mean->real.low = 0;
    cell_add(mean, step);
    return gap * sqrt((double)before * share);
}
