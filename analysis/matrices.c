#include "analysis/matrices.h"

#include "analysis/dense.h"
#include "base/numbers.h"

#include <math.h>

void matrix_shrink(double *covariance, int64_t bands, double amount)
{
    for (int64_t i = 0; i < bands; i++)
        for (int64_t j = 0; j < bands; j++)
            if (i != j)
                covariance[i * bands + j] *= 1 - amount;
}

void matrix_correlation(const double *covariance, int64_t bands, double *correlation)
{
    for (int64_t i = 0; i < bands; i++) {
        const double sigma = sqrt(covariance[i * bands + i]);
        for (int64_t j = 0; j < i; j++) {
            const double scale = sigma * sqrt(covariance[j * bands + j]);
            const double value = scale > 0 ? covariance[i * bands + j] / scale : NAN;
            correlation[i * bands + j] = fabs(value) > 1 ? copysign(1, value) : value;
            correlation[j * bands + i] = correlation[i * bands + j];
        }
    }
    // The diagonal comes last, so that `correlation` may be `covariance` itself.
    for (int64_t i = 0; i < bands; i++)
        correlation[i * bands + i] = covariance[i * bands + i] > 0 ? 1 : NAN;
}

bool matrix_inverse(const double *covariance, int64_t bands, double *inverse, Error *error)
{
    Arena arena = {0};
    BandSubset subset;
    const bool varies = subset_require(&subset, covariance, bands, &arena, error);
    const double *compact = varies ? dense_inverse(&subset, covariance, error) : NULL;
    for (int64_t i = 0; compact && i < bands * bands; i++)
        inverse[i] = NAN;
    for (int64_t i = 0; compact && i < subset.size; i++)
        subset_scatter(&subset, compact + i * subset.size, NAN, inverse + subset.index[i] * bands);
    arena_free(&arena);
    return compact;
}

// An eigenvalue is only good to 1e-16 of the largest, so bands in very different units drown the small ones.
// Those are taken from the inverse, whose largest eigenvalues are their reciprocals.
static bool refine_small_eigenvalues(const BandSubset *subset, const double *covariance, double *eigenvalues,
                                     Error *error)
{
    const int size = subset->size;
    if (eigenvalues[size - 1] > 1e-10 * eigenvalues[0])
        return true;
    const double *rising = dense_eigen(subset, dense_inverse(subset, covariance, error), false, error);
    if (!rising)
        return false;
    const double largest = eigenvalues[0];
    for (int i = 1; i < size; i++) {
        if (rising[i] / rising[size - 1] > eigenvalues[i] / largest)
            eigenvalues[i] = 1 / rising[i];
        eigenvalues[i] = fmin(eigenvalues[i], eigenvalues[i - 1]);
    }
    return true;
}

static bool varying_eigenvalues(const BandSubset *subset, const double *covariance, double *eigenvalues,
                                int64_t *rank, Error *error)
{
    const int size = subset->size;
    const double *rising = dense_eigen(subset, subset_gather(subset, covariance, error), false, error);
    if (!rising || !dense_rank(subset, covariance, rank, error))
        return false;
    for (int i = 0; i < size; i++)
        eigenvalues[i] = fmax(rising[size - 1 - i], 0);
    return *rank < size || refine_small_eigenvalues(subset, covariance, eigenvalues, error);
}

bool matrix_eigenvalues(const double *covariance, int64_t bands, double *eigenvalues,
                        Conditioning *conditioning, Error *error)
{
    *conditioning = (Conditioning){.condition = INFINITY};
    for (int64_t band = 0; band < bands; band++)
        if (!isnan(covariance[band * bands + band]))
            eigenvalues[conditioning->size++] = 0; // a constant band's stays 0
    Arena arena = {0};
    BandSubset subset;
    bool ok = subset_find(&subset, covariance, bands, &arena, error);
    if (ok && subset.size)
        ok = varying_eigenvalues(&subset, covariance, eigenvalues, &conditioning->rank, error);
    if (ok && conditioning->size && conditioning->rank == conditioning->size)
        conditioning->condition = eigenvalues[0] / eigenvalues[conditioning->size - 1];
    arena_free(&arena);
    return ok;
}

int64_t analysis_bytes(int64_t bands)
{
    // The minimum noise fraction takes the most: the whitener, the whitened covariance, and two more matrices
    // for dsyevd.
    return (4 * bands + 128) * bands * (int64_t)sizeof(double) + 4 * KIB;
}
