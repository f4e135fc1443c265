#include "cpu/split.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

// Of a usual pixel. More pivots are added down to the first, and above the second there is no split.
#define AMPLE_AMPLIFICATION 4.0
#define USUAL_AMPLIFICATION (MOST_AMPLIFICATION / 2)

// Sets `factor` to L = W^-1, for which the covariance is L L'. A band that W leaves out gets zeros.
static bool invert_weights(const double *weights, int bands, double *factor)
{
    memcpy(factor, weights, (size_t)bands * (size_t)bands * sizeof *factor);
    for (int64_t i = 0; i < (int64_t)bands * bands; i += bands + 1)
        factor[i] = weights[i] == 0 ? 1 : weights[i];
    const bool inverted = LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', bands, factor, bands) == 0;
    for (int64_t i = 0; i < (int64_t)bands * bands; i += bands + 1)
        factor[i] = weights[i] == 0 ? 0 : factor[i];
    return inverted;
}

// Each pivot is the band that adds most to the amplification. Returns what is left of that.
static double choose_pivots(Split *split, int bands, double *factor, double *direction)
{
    for (;; split->pivot_count++) {
        double total = 0, worst = 0, used = 0;
        int64_t pivot = 0;
        for (int64_t band = 0; band < bands; band++) {
            const double *row = factor + band * bands;
            const double share =
                cblas_ddot(bands, row, 1, row, 1) * split->lengths[band] * split->lengths[band];
            pivot = share > worst ? band : pivot;
            worst = fmax(worst, share);
            total += share;
            used += split->lengths[band] > 0;
        }
        if (!(total > AMPLE_AMPLIFICATION * used) || split->pivot_count == MOST_PIVOTS)
            return total / used;
        split->pivots[split->pivot_count] = pivot;
        cblas_dcopy(bands, factor + pivot * bands, 1, direction, 1);
        cblas_dscal(bands, 1 / cblas_dnrm2(bands, direction, 1), direction, 1);
        double *removal = split->removal + split->pivot_count;
        cblas_dgemv(CblasRowMajor, CblasNoTrans, bands, bands, -1, factor, bands, direction, 1, 0, removal,
                    MOST_PIVOTS);
        cblas_dger(CblasRowMajor, bands, bands, 1, removal, MOST_PIVOTS, direction, 1, factor, bands);
    }
}

// T is the inverse of the pivots' own rows of G, which form a triangle.
static bool find_whitener(const Split *split)
{
    for (int64_t i = 0; i < split->pivot_count; i++)
        for (int64_t j = 0; j <= i; j++)
            split->whitener[i * MOST_PIVOTS + j] = -split->removal[split->pivots[i] * MOST_PIVOTS + j];
    return !LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (int)split->pivot_count, split->whitener,
                                MOST_PIVOTS);
}

static void pack_panels(const Split *split, const double *weights, int64_t bands)
{
    float *next = split->panels;
    for (int64_t top = 0; top < bands; top += SPLIT_PANEL_ROWS)
        for (int64_t band = 0; band < min64(top + SPLIT_PANEL_ROWS, bands); band++)
            for (int64_t row = top; row < top + SPLIT_PANEL_ROWS; row++, next++)
                if (row < bands && split->lengths[band] > 0)
                    *next = (float)(weights[row * bands + band] / split->lengths[band]);
}

const Split *split_make(const Task *task, const Projection *projection, Arena *arena, Error *error)
{
    const int64_t bands = task->bands, directions = task->shape.directions, side = bands + SPLIT_PANEL_ROWS;
    const Split room = {
        .whitener = arena_alloc(arena, MOST_PIVOTS, MOST_PIVOTS * sizeof(double), error),
        .removal = arena_alloc(arena, bands, MOST_PIVOTS * sizeof(double), error),
        .lengths = arena_alloc(arena, bands, sizeof(double), error),
        .filters = arena_copy(arena, projection->directions, directions * bands, sizeof(double), error),
        .panels = arena_alloc(arena, side * (side + SPLIT_PANEL_ROWS) / 2, sizeof(float), error)};
    Split *split = arena_copy(arena, &room, 1, sizeof room, error);
    Arena scratch = {0};
    double *factor = arena_alloc(&scratch, (bands + 1) * bands, sizeof *factor, error);
    bool suits = !error->status && invert_weights(projection->weights, (int)bands, factor);
    for (int64_t band = 0; suits && band < bands; band++)
        split->lengths[band] =
            cblas_dnrm2((int)(bands - band), projection->weights + band * (bands + 1), (int)bands);
    suits = suits && choose_pivots(split, (int)bands, factor, factor + bands * bands) <= USUAL_AMPLIFICATION;
    arena_free(&scratch);
    if (!suits || !find_whitener(split))
        return NULL;
    pack_panels(split, projection->weights, bands);
    if (directions)
        cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, (int)directions,
                    (int)bands, 1, projection->weights, (int)bands, split->filters, (int)bands);
    return split;
}
