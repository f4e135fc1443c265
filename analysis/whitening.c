#include "analysis/whitening.h"

#include <cblas.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// Each eigenvalue is off by about 1e-16 of the largest. At this share of it, scores are still right to 1e-4.
#define LEAST_EIGENVALUE_SHARE 1e-10

static void refuse_target(bool too_large, Error *error)
{
    error_set(error, STATUS_FILE, "%s; give another ⟦--target⟧",
              too_large ? "the target is too large for float64"
                        : "the target equals the mean, so it has no direction");
}

double *target_less_mean(const BandSubset *subset, const double *target, const double *mean, Error *error)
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
                      "the target has no value for number ⟨%" PRId64
                      "⟩ of the selected bands; give one, or leave the band out with ⟦--bands⟧",
                      band + 1);
            return NULL;
        }
    }
    if (!differs)
        refuse_target(false, error);
    return differs ? offset : NULL;
}

void centre_on_mean(const Background *background, const Projection *projection)
{
    for (int64_t band = 0; band < background->bands; band++)
        projection->mean[band] = isnan(background->mean[band]) ? 0 : background->mean[band];
}

double *whitening_of_target(const Whitening *whitening, const double *target, const double *origin,
                            double *length, Error *error)
{
    const int size = whitening->subset.size, rows = whitening->rows;
    const double *offset = target_less_mean(&whitening->subset, target, origin, error);
    double *direction = offset ? arena_alloc(whitening->subset.arena, rows, sizeof *direction, error) : NULL;
    if (!direction)
        return NULL;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, rows, size, 1, whitening->matrix, size, offset, 1, 0, direction,
                1);
    *length = cblas_dnrm2(rows, direction, 1);
    if (!isnormal(*length)) {
        refuse_target(!isfinite(*length), error);
        return NULL;
    }
    cblas_dscal(rows, 1 / *length, direction, 1);
    return direction;
}

// A W for which W' W is the inverse of the covariance within its first principal components.
static const double *reduced_whitener(const BandSubset *subset, const double *covariance, int64_t components,
                                      Error *error)
{
    const int size = subset->size;
    double *matrix = subset_gather(subset, covariance, error);
    const double *rising = dense_largest_eigen(subset, matrix, components, error);
    if (!rising)
        return NULL;
    const int rank = dense_count_rank(rising, size);
    if (rank < components) {
        error_set(error, STATUS_FILE,
                  "the covariance is singular in its first %" PRId64
                  " components: rank %d; use ⟦-k %d⟧ or less",
                  components, rank, rank);
        return NULL;
    }
    int resolved = 1;
    while (resolved < components && rising[size - 1 - resolved] > LEAST_EIGENVALUE_SHARE * rising[size - 1])
        resolved++;
    if (resolved < components) {
        error_set(
            error, STATUS_FILE,
            "component %d of the covariance is lost in the rounding of the first; leave out wild values "
            "with ⟦--valid-min⟧ and ⟦--valid-max⟧, or a band in other units with ⟦--bands⟧, or use "
            "⟦-k %d⟧ or less",
            resolved + 1, resolved);
        return NULL;
    }
    for (int64_t row = size - components; row < size; row++)
        cblas_dscal(size, 1 / sqrt(rising[row]), matrix + row * size, 1);
    return matrix + (size - components) * size;
}

bool whitening_find(Whitening *whitening, const Background *background, Error *error)
{
    const int64_t components = background->settings->components;
    const double *covariance = background->covariance;
    BandSubset *subset = &whitening->subset;
    if (components > background->bands)
        return FAIL(error, STATUS_OPTIONS,
                    "%" PRId64 " components were asked for, but only %" PRId64
                    " bands are chosen; lower ⟦-k⟧",
                    components, background->bands);
    if (!subset_require(subset, covariance, background->bands, background->scratch, error))
        return false;
    whitening->matrix =
        components ? reduced_whitener(subset, covariance, components, error)
                   : dense_whitener(subset, covariance, "covariance", "⟦-k⟧ with that rank or less, ", error);
    whitening->rows = components ? (int)components : subset->size;
    whitening->triangular = !components;
    return whitening->matrix;
}

void whitening_store(const Whitening *whitening, double *weights)
{
    const BandSubset *subset = &whitening->subset;
    if (whitening->triangular)
        memset(weights, 0, (size_t)(subset->bands * subset->bands) * sizeof *weights);
    for (int64_t i = 0; i < whitening->rows; i++)
        subset_scatter(subset, whitening->matrix + i * subset->size, 0,
                       weights + (whitening->triangular ? subset->index[i] : i) * subset->bands);
}

bool whitening_store_filter(const Whitening *whitening, const double *axes, double scale, double *filter,
                            Error *error)
{
    const int size = whitening->subset.size;
    double *weights = arena_alloc(whitening->subset.arena, size, sizeof *weights, error);
    if (!weights)
        return false;
    cblas_dgemv(CblasRowMajor, CblasTrans, whitening->rows, size, scale, whitening->matrix, size, axes, 1, 0,
                weights, 1);
    subset_scatter(&whitening->subset, weights, 0, filter);
    return true;
}
