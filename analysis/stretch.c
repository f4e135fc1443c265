// With y = W (x - m) before and V (x - n) after, the new y is V W^-1 y + V (m - n).
#include "analysis/stretch.h"

#include "analysis/dense.h"

#include <cblas.h>

#define ROUNDING 1e-7 // covers that of float64, at any condition number that counts as regular

// A band that both leave out is given the weight 1 in both, which does not stretch it.
static bool fill_diagonals(double *before, double *after, int64_t bands)
{
    for (int64_t i = 0; i < bands * bands; i += bands + 1) {
        if ((before[i] == 0) != (after[i] == 0))
            return false;
        if (before[i] == 0)
            before[i] = after[i] = 1;
    }
    return true;
}

static bool find(const Projection *before, const Projection *after, const BandSubset *all, Stretch *stretch)
{
    const int size = all->size;
    Error error = {0};
    double *change = arena_copy(all->arena, after->weights, all->bands * size, sizeof *change, &error);
    double *shift = arena_copy(all->arena, before->mean, size, sizeof *shift, &error);
    if (error.status || !fill_diagonals(before->weights, change, size))
        return false;
    cblas_daxpy(size, -1, after->mean, 1, shift, 1);
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, size, after->weights, size, shift, 1);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, size, size, 1,
                before->weights, size, change, size);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, size, size, 1, change, size, 0, before->weights, size);
    const double *rising = dense_eigen(all, before->weights, false, &error);
    if (!rising)
        return false;
    *stretch =
        (Stretch){sqrt(rising[0]) - ROUNDING, sqrt(rising[size - 1]) + ROUNDING, cblas_dnrm2(size, shift, 1)};
    return isfinite(stretch->least + stretch->most + stretch->shift);
}

bool stretch_find(const Projection *before, const Projection *after, int64_t bands, Stretch *stretch)
{
    Arena arena = {0};
    const bool found = find(before, after, &(BandSubset){&arena, bands, (int)bands, NULL}, stretch);
    arena_free(&arena);
    return found;
}
