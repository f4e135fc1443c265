// The kernel of projections, written once for both widths of vector. The file that includes it first defines
// LANES. No sum runs across the lanes, so a pixel's score does not depend on the others in its tile.
#pragma once

#include "cpu/score_kernel.h"
#include "cpu/x86/vectors.h"

#include <string.h>

// The sums of ROWS rows of a tile stay in registers, and so do twice as many rows of floats.
enum { VECTORS = 6, PIXELS = VECTORS * LANES, ROWS = LANES / 2 };

// One band or axis of a tile.
typedef union {
    Doubles vectors[VECTORS];
    double values[PIXELS];
} TileRow;

typedef union {
    Floats vectors[VECTORS / 2];
    NarrowedDoubles halves[VECTORS];
    float values[PIXELS];
} FloatRow;

typedef struct {
    const double *values;
    int64_t stride, rows, columns;
} Matrix;

// Gathering

DOUBLES static inline ALWAYS_INLINE void gather_as(SampleType type, const ScoreTile *tile,
                                                   const uint32_t *pixels, int64_t first, int64_t count,
                                                   TileRow *z)
{
    const void *values = tile->block->values;
    const int64_t stride = tile->block->strides.band;
    const double *mean = tile->projection->mean + first;
    for (int64_t k = 0; k < VECTORS; k++, pixels += LANES) {
        if (stride == 1) {
            for (int64_t band = 0; band < count; band += LANES) {
                Doubles rows[LANES];
#pragma GCC unroll 8
                for (int i = 0; i < LANES; i++)
                    rows[i] = widen(type, values, pixels[i] + first + band);
                transpose(rows);
#pragma GCC unroll 8
                for (int i = 0; i < LANES; i++)
                    if (band + i < count)
                        z[band + i].vectors[k] = rows[i] - mean[band + i];
            }
        } else if (pixels[LANES - 1] - pixels[0] == LANES - 1 && pixels[LANES - 1] != pixels[LANES - 2]) {
            for (int64_t band = 0; band < count; band++)
                z[band].vectors[k] = widen(type, values, pixels[0] + (first + band) * stride) - mean[band];
        } else {
            for (int64_t band = 0; band < count; band++)
                for (int i = 0; i < LANES; i++)
                    z[band].values[k * LANES + i] =
                        sample_minus(values, type, pixels[i] + (first + band) * stride, mean[band]);
        }
    }
}

// Sets `count` rows to the centred bands from `first` on. A short tile repeats its last pixel.
DOUBLES static void gather_bands(const ScoreTile *tile, int64_t first, int64_t count, TileRow *z)
{
    const uint32_t *pixels = tile->block->pixels + tile->first;
    uint32_t padded[PIXELS];
    if (tile->count < PIXELS) {
        for (int64_t p = 0; p < PIXELS; p++)
            padded[p] = pixels[min64(p, tile->count - 1)];
        pixels = padded;
    }
    FOR_TYPE(tile->task->type, gather_as, tile, pixels, first, count, z);
}

// Products

DOUBLES static inline ALWAYS_INLINE void multiply_rows(int rows, Matrix matrix, const TileRow *z, bool adds,
                                                       TileRow *y)
{
    Doubles sums[ROWS][VECTORS];
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++)
#pragma GCC unroll 6
        for (int k = 0; k < VECTORS; k++)
            sums[row][k] = adds ? y[row].vectors[k] : (Doubles){0};
    for (int64_t j = 0; j < matrix.columns; j++) {
#pragma GCC unroll 6
        for (int k = 0; k < VECTORS; k++) {
            Doubles values = z[j].vectors[k];
            __asm__("" : "+v"(values)); // or the compiler loads it again for each row
#pragma GCC unroll 4
            for (int row = 0; row < rows; row++)
                sums[row][k] =
                    PACKED(fmadd)(PACKED(set1)(matrix.values[row * matrix.stride + j]), values, sums[row][k]);
        }
    }
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++)
#pragma GCC unroll 6
        for (int k = 0; k < VECTORS; k++)
            y[row].vectors[k] = sums[row][k];
}

// Sets y to matrix z, or adds that to it. In a triangle, row i has only i + 1 columns that are not 0.
DOUBLES static void multiply(Matrix matrix, bool triangle, const TileRow *z, bool adds, TileRow *y)
{
    for (int64_t row = 0, rows; row < matrix.rows; row += rows) {
        const int64_t left = matrix.rows - row;
        rows = left >= ROWS ? ROWS : left >= 2 ? 2 : 1;
        const Matrix part = {matrix.values + row * matrix.stride, matrix.stride, rows,
                             triangle ? min64(matrix.columns, row + rows) : matrix.columns};
        if (rows == ROWS)
            multiply_rows(ROWS, part, z, adds, y + row);
        else if (rows == 2)
            multiply_rows(2, part, z, adds, y + row);
        else
            multiply_rows(1, part, z, adds, y + row);
    }
}

DOUBLES static inline void add_squares(const TileRow *y, int64_t rows, TileRow *energy)
{
    TileRow sum = *energy;
    for (int64_t row = 0; row < rows; row++)
#pragma GCC unroll 6
        for (int k = 0; k < VECTORS; k++)
            sum.vectors[k] = PACKED(fmadd)(y[row].vectors[k], y[row].vectors[k], sum.vectors[k]);
    *energy = sum;
}

// In float64 throughout. The axes and their products with the directions are left in the scratch.
DOUBLES static void project(const ScoreTile *tile, const ScoreScratch *scratch, TileRow *energy)
{
    const ProjectionShape shape = tile->task->shape;
    const int64_t bands = tile->task->bands;
    const double *weights = tile->projection->weights, *directions = tile->projection->directions;
    TileRow *z = (TileRow *)scratch->chunk, *y = (TileRow *)scratch->axes, *along = (TileRow *)scratch->along;
    *energy = (TileRow){0};
    for (int64_t first = 0; first < bands; first += CHUNK_BANDS) {
        const int64_t count = min64(CHUNK_BANDS, bands - first),
                      top = shape.form == WEIGHTS_TRIANGULAR ? first : 0;
        gather_bands(tile, first, count, z);
        if (shape.form != WEIGHTS_DIAGONAL) {
            multiply((Matrix){weights + top * bands + first, bands, shape.rows - top, count},
                     shape.form == WEIGHTS_TRIANGULAR, z, first, y + top);
            continue;
        }
        for (int64_t band = 0; band < count; band++)
            for (int k = 0; k < VECTORS; k++)
                z[band].vectors[k] *= weights[first + band];
        add_squares(z, count, energy);
        multiply((Matrix){directions + first, bands, shape.directions, count}, false, z, first, along);
    }
    if (shape.score == SCORE_LINEAR || shape.form == WEIGHTS_DIAGONAL)
        return;
    add_squares(y, shape.rows, energy);
    for (int64_t first = 0; first < shape.rows; first += CHUNK_BANDS)
        multiply((Matrix){directions + first, shape.rows, shape.directions,
                          min64(CHUNK_BANDS, shape.rows - first)},
                 false, y + first, first, along);
}

// The split of cpu/split.h

// Adds the squares of half a panel's or a whole panel's products with the residuals.
DOUBLES static inline ALWAYS_INLINE void add_panel(const float *panel, const FloatRow *residuals,
                                                   int64_t columns, TileRow *energy)
{
    Floats sums[2 * ROWS][VECTORS / 2] = {0};
    for (int64_t j = 0; j < columns; j++)
#pragma GCC unroll 8
        for (int row = 0; row < 2 * ROWS; row++)
#pragma GCC unroll 3
            for (int k = 0; k < VECTORS / 2; k++)
                sums[row][k] = PACKED_FLOATS(fmadd)(PACKED_FLOATS(set1)(panel[j * SPLIT_PANEL_ROWS + row]),
                                                    residuals[j].vectors[k], sums[row][k]);
    FloatRow squares = {0};
#pragma GCC unroll 8
    for (int row = 0; row < 2 * ROWS; row++)
#pragma GCC unroll 3
        for (int k = 0; k < VECTORS / 2; k++)
            squares.vectors[k] = PACKED_FLOATS(fmadd)(sums[row][k], sums[row][k], squares.vectors[k]);
    for (int64_t k = 0; k < VECTORS; k++)
        energy->vectors[k] += WIDEN(squares.values + k * LANES);
}

// As `project`. `spread` gets the energy of the residuals.
DOUBLES static void project_split(const ScoreTile *tile, const ScoreScratch *scratch, TileRow *energy,
                                  TileRow *spread)
{
    const Split *split = tile->split;
    const int64_t bands = tile->task->bands, pivots = split->pivot_count;
    TileRow *z = (TileRow *)scratch->chunk, *a = (TileRow *)scratch->axes;
    FloatRow *residuals = (FloatRow *)scratch->residuals;
    *energy = *spread = (TileRow){0};
    for (int64_t i = 0; i < pivots; i++)
        gather_bands(tile, split->pivots[i], 1, z + i);
    multiply((Matrix){split->whitener, MOST_PIVOTS, pivots, pivots}, true, z, false, a);
    add_squares(a, pivots, energy);
    for (int64_t first = 0; first < bands; first += CHUNK_BANDS) {
        const int64_t count = min64(CHUNK_BANDS, bands - first);
        gather_bands(tile, first, count, z);
        multiply((Matrix){split->filters + first, bands, tile->task->shape.directions, count}, false, z,
                 first, (TileRow *)scratch->along);
        multiply((Matrix){split->removal + first * MOST_PIVOTS, MOST_PIVOTS, count, pivots}, false, a, true,
                 z);
        TileRow sum = *spread;
        for (int64_t band = 0; band < count; band++)
#pragma GCC unroll 6
            for (int k = 0; k < VECTORS; k++) {
                const Doubles residual = z[band].vectors[k] * split->lengths[first + band];
                sum.vectors[k] = PACKED(fmadd)(residual, residual, sum.vectors[k]);
                residuals[first + band].halves[k] = __builtin_convertvector(residual, NarrowedDoubles);
            }
        *spread = sum;
    }
    const float *panel = split->panels;
    for (int64_t top = 0; top < bands; top += SPLIT_PANEL_ROWS) {
        const int64_t columns = min64(top + SPLIT_PANEL_ROWS, bands);
        for (int row = 0; row < SPLIT_PANEL_ROWS; row += 2 * ROWS)
            add_panel(panel + row, residuals, columns, energy);
        panel += columns * SPLIT_PANEL_ROWS;
    }
}

// Scores

// Only the pixels whose bits are set in `chosen` are stored.
DOUBLES static inline ALWAYS_INLINE void store_as(Score score, const ScoreTile *tile, const TileRow *rows,
                                                  const TileRow *energy, uint64_t chosen)
{
    const ScoreSteps steps = tile->block->score_steps;
    const bool whole = steps.pixel == 1 && chosen == (UINT64_C(1) << PIXELS) - 1;
    for (int64_t output = 0, outputs = task_outputs(tile->task); output < outputs; output++) {
        float scores[PIXELS], *to = tile->block->scores + tile->first * steps.pixel + output * steps.output;
        for (int p = 0; p < PIXELS; p++)
            scores[p] = score == SCORE_LINEAR ? (float)rows[output].values[p]
                                              : score_of(score, energy->values[p], rows[output].values[p]);
        if (whole)
            memcpy(to, scores, sizeof scores);
        for (int64_t p = 0; !whole && p < tile->count; p++)
            if (chosen >> p & 1)
                to[p * steps.pixel] = scores[p];
    }
}

DOUBLES static void store(const ScoreTile *tile, const ScoreScratch *scratch, const TileRow *energy,
                          uint64_t chosen)
{
    const Score score = tile->task->shape.score;
    const TileRow *along = (const TileRow *)scratch->along;
    if (score == SCORE_LINEAR)
        store_as(SCORE_LINEAR, tile, (const TileRow *)scratch->axes, energy, chosen);
    else if (score == SCORE_ENERGY)
        store_as(SCORE_ENERGY, tile, energy, energy, chosen);
    else if (score == SCORE_COSINE)
        store_as(SCORE_COSINE, tile, along, energy, chosen);
    else
        store_as(SCORE_ANGLE, tile, along, energy, chosen);
}

DOUBLES static void score(const ScoreTile *tile, const ScoreScratch *scratch)
{
    uint64_t left = (UINT64_C(1) << tile->count) - 1;
    TileRow energy, spread;
    if (tile->split) {
        project_split(tile, scratch, &energy, &spread);
        store(tile, scratch, &energy, left);
        // The squares must also lie well within the range of float32.
        for (int64_t p = 0; p < tile->count; p++)
            if (spread.values[p] <= MOST_AMPLIFICATION * energy.values[p] && energy.values[p] > 1e-20 &&
                energy.values[p] < 1e30)
                left ^= UINT64_C(1) << p;
    }
    if (!left)
        return;
    project(tile, scratch, &energy);
    store(tile, scratch, &energy, left);
}
