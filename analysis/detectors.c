// With z = x - mean, d = target - mean and W' W = C^-1:
//   RX = |W z|^2,  MF = (W d . W z) / |W d|^2,  ACE = (W d . W z)^2 / (|W d|^2 |W z|^2).
#include "analysis/detectors.h"

#include "analysis/components.h"
#include "analysis/dense.h"

#include <cblas.h>
#include <float.h>
#include <inttypes.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

Score detector_score(Method method)
{
    if (method == METHOD_RX)
        return SCORE_ENERGY;
    return method == METHOD_MF ? SCORE_LINEAR : SCORE_COSINE;
}

int64_t detector_rows(Method method, int64_t bands)
{
    return method == METHOD_MF ? 1 : bands;
}

static void refuse_target(bool too_large, Error *error)
{
    error_set(error, STATUS_FILE, "%s; give another --target",
              too_large ? "the target is too large for float64"
                        : "the target equals the mean, so it has no direction");
}

// d, in the subset's bands.
static double *target_less_mean(const BandSubset *subset, const double *mean, const double *target,
                                Error *error)
{
    double *offset = arena_alloc(subset->arena, subset->size, sizeof *offset, error);
    if (!offset)
        return NULL;
    bool differs = false;
    for (int i = 0; i < subset->size; i++) {
        const int64_t band = subset->index[i];
        offset[i] = target[band] - mean[band];
        // A mean that went through a text file or --scaled may be a few roundings off.
        differs |= fabs(offset[i]) > 32 * DBL_EPSILON * fabs(mean[band]);
        if (!isfinite(offset[i])) {
            error_set(error, STATUS_FILE,
                      "the target has no value for number %" PRId64
                      " of the selected bands; give one, or leave the band out with --bands",
                      band + 1);
            return NULL;
        }
    }
    if (!differs)
        refuse_target(false, error);
    return differs ? offset : NULL;
}

static void set_mean(const double *mean, const double *covariance, int64_t bands,
                     const Projection *projection)
{
    for (int64_t band = 0; band < bands; band++)
        projection->mean[band] = isnan(covariance[band * bands + band]) ? 0 : mean[band];
}

// W d, scaled to length 1; `length` is what it was before.
static double *whiten_target(const BandSubset *subset, const double *whitener, const double *mean,
                             const double *target, double *length, Error *error)
{
    const int size = subset->size;
    double *direction = target_less_mean(subset, mean, target, error);
    if (!direction)
        return NULL;
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, size, whitener, size, direction, 1);
    *length = cblas_dnrm2(size, direction, 1);
    if (!isnormal(*length)) {
        refuse_target(!isfinite(*length), error);
        return NULL;
    }
    cblas_dscal(size, 1 / *length, direction, 1);
    return direction;
}

// Only the last `count` rows of `matrix` are kept. They are rotated among themselves until the matrix is
// lower triangular, which changes no length or angle. To LAPACK they are columns.
static bool make_triangular(const BandSubset *subset, double *matrix, int count, Error *error)
{
    const int size = subset->size;
    double *room = arena_alloc(subset->arena, 2 * (int64_t)size, sizeof *room, error);
    if (!room)
        return false;
    LAPACKE_dgerqf_work(LAPACK_COL_MAJOR, size, count, matrix + (int64_t)(size - count) * size, size, room,
                        room + size, size);
    for (int64_t row = 0; row < size; row++) {
        const int64_t kept = row < size - count ? 0 : row + 1;
        memset(matrix + row * size + kept, 0, (size_t)(size - kept) * sizeof *matrix);
    }
    return true;
}

// A W for which W' W is the inverse of the covariance within its first principal components.
static const double *reduced_whitener(const BandSubset *subset, const double *covariance, int64_t components,
                                      Error *error)
{
    const int size = subset->size;
    double *matrix = subset_gather(subset, covariance, error);
    const double *rising = dense_eigen(subset, matrix, true, error);
    if (!rising)
        return NULL;
    const int rank = dense_count_rank(rising, size);
    if (rank < components) {
        error_set(error, STATUS_FILE,
                  "the covariance is singular in its first %" PRId64
                  " components: rank %d; use -k %d or less",
                  components, rank, rank);
        return NULL;
    }
    for (int64_t row = size - components; row < size; row++)
        cblas_dscal(size, 1 / sqrt(rising[row]), matrix + row * size, 1);
    return make_triangular(subset, matrix, (int)components, error) ? matrix : NULL;
}

static bool build(Method method, int64_t components, const BandSubset *subset, const double *mean,
                  const double *covariance, const double *target, const Projection *projection, Error *error)
{
    const int size = subset->size;
    const int64_t bands = subset->bands;
    const double *whitener =
        components ? reduced_whitener(subset, covariance, components, error)
                   : dense_whitener(subset, covariance, "covariance", "-k with that rank or less, ", error);
    if (!whitener)
        return false;
    if (method != METHOD_RX) {
        double length, *direction = whiten_target(subset, whitener, mean, target, &length, error);
        if (!direction)
            return false;
        if (method == METHOD_MF) {
            cblas_dtrmv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, size, whitener, size, direction,
                        1);
            cblas_dscal(size, 1 / length, direction, 1);
        }
        subset_scatter(subset, direction, 0,
                       method == METHOD_MF ? projection->weights : projection->direction);
    }
    if (method != METHOD_MF) {
        memset(projection->weights, 0, (size_t)(bands * bands) * sizeof(double));
        for (int64_t i = 0; i < size; i++)
            subset_scatter(subset, whitener + i * size, 0, projection->weights + subset->index[i] * bands);
    }
    set_mean(mean, covariance, bands, projection);
    return true;
}

bool detector_build(Method method, int64_t components, const double *mean, const double *covariance,
                    const double *target, int64_t bands, const Projection *projection, Error *error)
{
    if (components > bands)
        return FAIL(error, STATUS_OPTIONS,
                    "%" PRId64 " components were asked for, but only %" PRId64 " bands are chosen; lower -k",
                    components, bands);
    if (method != METHOD_RX && !target)
        return FAIL(error, STATUS_OPTIONS, "mf and ace need a spectrum to look for; add --target FILE");
    Arena arena = {0};
    BandSubset subset;
    const bool ok = subset_require(&subset, covariance, bands, &arena, error) &&
                    build(method, components, &subset, mean, covariance, target, projection, error);
    arena_free(&arena);
    return ok;
}

static bool solve_matched_filter(const BandSubset *subset, const double *mean, const double *covariance,
                                 const double *target, Rounding rounding, const Projection *projection)
{
    Error error = {0};
    const double *offset = target_less_mean(subset, mean, target, &error);
    double *weights = offset ? arena_copy(subset->arena, offset, subset->size, sizeof *offset, &error) : NULL;
    if (!weights || !rounding_solve(subset, covariance, rounding, weights))
        return false;
    const double energy = cblas_ddot(subset->size, offset, 1, weights, 1);
    if (!isnormal(energy))
        return false;
    cblas_dscal(subset->size, 1 / energy, weights, 1);
    subset_scatter(subset, weights, 0, projection->weights);
    set_mean(mean, covariance, subset->bands, projection);
    return true;
}

bool detector_try_matched_filter(const double *mean, const double *covariance, const double *target,
                                 int64_t bands, Rounding rounding, const Projection *projection)
{
    Arena arena = {0};
    BandSubset subset;
    const bool solved = subset_require(&subset, covariance, bands, &arena, &(Error){0}) &&
                        solve_matched_filter(&subset, mean, covariance, target, rounding, projection);
    arena_free(&arena);
    return solved;
}

static int64_t drop_zero_rows(double *weights, int64_t bands)
{
    int64_t rows = 0;
    for (const double *row = weights; row < weights + bands * bands; row += bands)
        if (cblas_dasum((int)bands, row, 1) > 0)
            memmove(weights + rows++ * bands, row, (size_t)bands * sizeof *row);
    return rows;
}

bool detector_build_local(LocalStatistic statistic, int64_t components, const double *mean,
                          const double *covariance, int64_t bands, const Projection *projection,
                          int64_t *rows, Error *error)
{
    // Where the whole covariance is singular every window's is too, and this says so with its rank.
    if (!detector_build(METHOD_RX, components, mean, covariance, NULL, bands, projection, error))
        return false;
    double *weights = projection->weights;
    if (statistic == LOCAL_COVARIANCE && components) {
        Arena arena = {0};
        Components first = {.count = components, .weights = weights};
        first.eigenvalues = arena_alloc(&arena, bands, sizeof(double), error);
        const bool ok = first.eigenvalues && components_find(covariance, NULL, bands, &first, error);
        arena_free(&arena);
        *rows = first.count;
        return ok;
    }
    for (int64_t i = 0; statistic == LOCAL_COVARIANCE && i < bands * bands; i++)
        weights[i] = i % (bands + 1) == 0 && covariance[i] > 0;
    *rows = drop_zero_rows(weights, bands);
    return true;
}
