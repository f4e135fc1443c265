#include "analysis/class_axes.h"

#include "analysis/whitening.h"

#include <cblas.h>
#include <inttypes.h>

#define FLOAT_ERROR 0x1p-25 // the usual relative error of rounding to float32
#define MOST_BLUR 0.02      // in standard deviations of a class

double *class_band_whitener(const BandSubset *subset, const Classes *classes, const double *covariance,
                            const char *name, Error *error)
{
    for (int i = 0; i < subset->size; i++) {
        if (covariance[subset->index[i] * (subset->bands + 1)] > 0)
            continue;
        error_set(error, STATUS_FILE,
                  "the %s is singular, as band ⟨%" PRId64 "⟩ is constant in it; use ⟦-k⟧, or leave the band "
                  "out with ⟦--bands⟧",
                  name, classes->source_bands[subset->index[i]] + 1);
        return NULL;
    }
    return dense_whitener(subset, covariance, name, "⟦-k⟧ with that rank or less, ", error);
}

bool class_axes_find(ClassAxes *axes, const Classes *classes, const double *total, const double *pooled,
                     int64_t components, Arena *arena, Error *error)
{
    const int64_t bands = classes->bands;
    const Background all = {&(Settings){.components = components}, bands, .covariance = total,
                            .scratch = arena};
    Whitening whitening = {0};
    if (components) {
        whitening_find(&whitening, &all, error);
    } else if (subset_require(&whitening.subset, total, bands, arena, error)) {
        whitening.matrix =
            class_band_whitener(&whitening.subset, classes, pooled, "pooled covariance", error);
        whitening.rows = whitening.subset.size;
    }
    if (error->status)
        return false;
    *axes = (ClassAxes){whitening.subset, arena_alloc(arena, whitening.rows * bands, sizeof(double), error),
                        whitening.rows};
    if (axes->weights)
        whitening_store(&whitening, axes->weights);
    return axes->weights;
}

bool class_axes_place(const ClassAxes *axes, const Classes *classes, const double *origin, double *places,
                      Error *error)
{
    const int bands = (int)classes->bands;
    double *offset = arena_alloc(axes->subset.arena, bands, sizeof *offset, error);
    for (int64_t c = 0; offset && c < classes->count; c++) {
        for (const int64_t *band = axes->subset.index; band < axes->subset.index + axes->subset.size; band++)
            offset[*band] = classes->means[c * bands + *band] - origin[*band];
        cblas_dgemv(CblasRowMajor, CblasNoTrans, axes->rows, bands, 1, axes->weights, bands, offset, 1, 0,
                    places + c * axes->rows, 1);
    }
    return offset;
}

double *class_axes_whitener(const ClassAxes *axes, const double *covariance, const char *name, Arena *arena,
                            Error *error)
{
    const int bands = (int)axes->subset.bands, rows = axes->rows;
    // A dead band is NaN, which its weights of 0 would not take out.
    const int64_t copied = axes->subset.size < bands ? (int64_t)bands * bands : 0;
    double *live = arena_reserve(arena, copied, sizeof *live, error);
    double *reduced = arena_alloc(arena, (int64_t)rows * rows, sizeof *reduced, error);
    double *half = arena_alloc(arena, (int64_t)rows * bands, sizeof *half, error);
    if (error->status)
        return NULL;
    for (int64_t i = 0; i < copied; i++)
        live[i] = isnan(covariance[i]) ? 0 : covariance[i];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, bands, bands, 1, axes->weights, bands,
                copied ? live : covariance, bands, 0, half, bands);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, rows, bands, 1, half, bands, axes->weights,
                bands, 0, reduced, rows);
    BandSubset subset;
    if (!subset_find(&subset, reduced, rows, arena, error))
        return NULL;
    double *whitener = subset.size == rows ? dense_whitener(&subset, reduced, name, "", &(Error){0}) : NULL;
    if (!whitener)
        error_set(error, STATUS_FILE,
                  "the %s is singular in %d components; use a lower ⟦-k⟧, ⟦--shrinkage⟧ (such as 0.01), or "
                  "more varied pixels",
                  name, rows);
    return whitener;
}

// A class has a standard deviation of at most about 1 along each axis, so the size of its values is that of
// its mean, or 1 if that is larger.
bool class_check_width(const double *place, const double *whitener, int64_t rows, Error *error)
{
    double squares = 0;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = whitener ? 0 : i; j <= i; j++)
            squares += pow(whitener ? whitener[i * rows + j] : 1, 2) * (place[j] * place[j] + 1);
    return FLOAT_ERROR * sqrt(squares) < MOST_BLUR ||
           FAIL(error, STATUS_FILE,
                "is too narrow beside the other classes for float32 to resolve; use a lower ⟦-k⟧ or "
                "⟦--shrinkage⟧ (such as 0.01), and check that no class lies on fill");
}
