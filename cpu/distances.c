// The loops are over the doubles of each entry, as GCC spills a vector of Lanes that is wider than a
// register. They must not be unrolled, or they are no longer turned into vectors.
#include "cpu/distances.h"

#include "core/samples.h"

#include <string.h>

static inline double *lanes_of(Lanes *entry)
{
    return (double *)entry;
}

static inline ALWAYS_INLINE void centre(const DistanceBatch *batch, double shrinkage)
{
    const int64_t size = batch->size, rows = distances_rows(size);
    const Lanes share = 1 / *batch->count;
    Lanes *pixel = batch->products + cell_index(size, 0);
    for (int64_t i = 0; i < size; i++) {
        Lanes *row = batch->products + cell_index(i, 0), mean = batch->sums[i] * share;
        for (int64_t j = 0; j <= i; j++) {
            double *entry = lanes_of(row + j);
            const double *sum = lanes_of(batch->sums + j), kept = j < i ? 1 - shrinkage : 1;
#pragma GCC unroll 1
            for (int lane = 0; lane < LANES; lane++)
                entry[lane] = (entry[lane] - lanes_of(&mean)[lane] * sum[lane]) * kept;
        }
        pixel[i] -= mean;
    }
    memset(pixel + size, 0, (size_t)(cell_index(rows, 0) - cell_index(size, size)) * sizeof(Lanes));
}

// Turns some rows, from `first`, into those of L. The panel holds the same rows of L D, column by column.
static inline ALWAYS_INLINE void factor_panel(const DistanceBatch *batch, int64_t first)
{
    Lanes *const matrix = batch->products, *const panel = batch->panel;
    for (int64_t column = 0; column < min64(first + PANEL_ROWS, batch->size + 1); column++) {
        Lanes *earlier = matrix + cell_index(column, 0);
        double known[PANEL_ROWS][LANES] = {0};
        for (int64_t k = 0; k < column; k++)
#pragma GCC unroll 4
            for (int row = 0; row < PANEL_ROWS; row++)
#pragma GCC unroll 1
                for (int lane = 0; lane < LANES; lane++)
                    known[row][lane] +=
                        lanes_of(panel + k * PANEL_ROWS + row)[lane] * lanes_of(earlier + k)[lane];
        double *reciprocal = lanes_of(batch->reciprocals + column);
#pragma GCC unroll 4
        for (int row = 0; row < PANEL_ROWS; row++) {
            if (first + row < column)
                continue;
            double *entry = lanes_of(matrix + cell_index(first + row, column));
            double *rest = lanes_of(panel + column * PANEL_ROWS + row);
#pragma GCC unroll 1
            for (int lane = 0; lane < LANES; lane++)
                rest[lane] = entry[lane] - known[row][lane];
            if (first + row == column) {
                batch->pivots[column] = panel[column * PANEL_ROWS + row];
                batch->reciprocals[column] = 1 / batch->pivots[column];
            }
#pragma GCC unroll 1
            for (int lane = 0; lane < LANES; lane++)
                entry[lane] = rest[lane] * reciprocal[lane];
        }
    }
}

VECTORISED static void solve(const DistanceBatch *batch, double shrinkage)
{
    centre(batch, shrinkage);
    for (int64_t first = 0; first <= batch->size; first += PANEL_ROWS)
        factor_panel(batch, first);
}

void distances_solve(const DistanceBatch *batch, double shrinkage)
{
    solve(batch, shrinkage);
}
