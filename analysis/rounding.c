// With R the correlation matrix, and F the diagonal matrix of the shares of each band's variance that
// rounding could explain, the rank is the number of positive eigenvalues of R - F.
#include "analysis/rounding.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

// How far off a value may be, in units of rounding: from being stored, and from the arithmetic that made it.
#define STORING_UNITS 2.0
#define ARITHMETIC_UNITS 4.0
// At most this share of a band's variance is put down to arithmetic, or to rounding that is only assumed.
#define MOST_SUPPOSED_SHARE 1e-4
#define LEAST_SHRINKAGE 1e-6
#define MOST_SHRINKAGE 1e-3
#define REFINED 1e-12 // the relative change at which a solution counts as refined

enum { MOST_REFINEMENTS = 16 };

// Returns the size of one rounding of a band's values, in standard deviations of the band.
static double relative_unit(const BandSubset *subset, const double *covariance, Rounding rounding, int i)
{
    const int64_t band = subset->index[i];
    return rounding.unit * rounding.sizes[band] / sqrt(covariance[band * subset->bands + band]);
}

// Storing rounds each band by itself. Arithmetic, such as dividing by the sum of the bands, can move all of
// a pixel's bands one way, so that along one direction their errors add up.
static double rounding_share(const BandSubset *subset, const double *covariance, Rounding rounding, int i)
{
    const double unit = relative_unit(subset, covariance, rounding, i);
    const double supposed = fmin(subset->size * pow(ARITHMETIC_UNITS * unit, 2), MOST_SUPPOSED_SHARE);
    // Any share from 1 up has the same meaning, and a larger one could overflow.
    return rounding.assumed ? supposed : fmax(supposed, fmin(pow(STORING_UNITS * unit, 2), 2));
}

static double *correlation_less_rounding(const BandSubset *subset, const double *covariance,
                                         Rounding rounding, Error *error)
{
    double *scales, *matrix = dense_correlation(subset, covariance, &scales, error);
    for (int i = 0; matrix && i < subset->size; i++)
        matrix[(int64_t)i * subset->size + i] -= rounding_share(subset, covariance, rounding, i);
    return matrix;
}

static bool count_directions(const BandSubset *subset, const double *covariance, Rounding rounding,
                             RoundedRank *result, Error *error)
{
    const int size = subset->size;
    double largest = 0;
    for (int i = 0; i < size; i++) {
        // A band that varies by less than the assumed unit shows that the values are finer than that.
        if (rounding.assumed && STORING_UNITS * relative_unit(subset, covariance, rounding, i) > 1)
            return true;
        const double share = rounding_share(subset, covariance, rounding, i);
        if (share > largest)
            result->coarsest_band = subset->index[i];
        largest = fmax(largest, share);
    }
    if (largest < dense_rank_tolerance(size))
        return true;
    // A Cholesky factor proves full rank, in a small part of the time that eigenvalues take.
    double *matrix = correlation_less_rounding(subset, covariance, rounding, error);
    if (!matrix || dense_factor(matrix, size))
        return matrix;
    matrix = correlation_less_rounding(subset, covariance, rounding, error);
    const double *rising = dense_eigen(subset, matrix, false, error);
    if (!rising)
        return false;
    for (int i = 0; i < size; i++)
        result->rank -= rising[i] <= 0;
    const double needed = pow(10, ceil(log10(-10 * rising[0])));
    result->shrinkage = needed > MOST_SHRINKAGE ? 0 : fmax(needed, LEAST_SHRINKAGE);
    return true;
}

// Refines x = (R - F)^-1 b into R^-1 b, by the series x - (R - F)^-1 F x + ...
static bool refine(const double *factor, const double *shares, int size, double *x, double *term)
{
    memcpy(term, x, (size_t)size * sizeof *term);
    for (int step = 0; step < MOST_REFINEMENTS; step++) {
        for (int i = 0; i < size; i++)
            term[i] *= -shares[i];
        dense_solve(factor, size, term);
        cblas_daxpy(size, 1, term, 1, x, 1);
        if (cblas_dasum(size, term, 1) <= REFINED * cblas_dasum(size, x, 1))
            return true;
    }
    return false;
}

bool rounding_solve(const BandSubset *subset, const double *covariance, Rounding rounding, double *vector)
{
    const int size = subset->size;
    Error error = {0};
    double *scales, *matrix = dense_correlation(subset, covariance, &scales, &error);
    double *shares = arena_alloc(subset->arena, 2 * (int64_t)size, sizeof *shares, &error);
    if (error.status)
        return false;
    for (int i = 0; i < size; i++) {
        // No eigenvalue of R is above `size`, so the second term covers the rounding of the sums.
        shares[i] = fmax(rounding_share(subset, covariance, rounding, i), size * dense_rank_tolerance(size));
        matrix[(int64_t)i * size + i] -= shares[i];
        vector[i] *= scales[i];
    }
    if (!dense_factor(matrix, size))
        return false;
    dense_solve(matrix, size, vector);
    if (!refine(matrix, shares, size, vector, shares + size))
        return false;
    for (int i = 0; i < size; i++)
        vector[i] *= scales[i];
    return true;
}

bool rounding_rank(const double *covariance, int64_t bands, Rounding rounding, RoundedRank *result,
                   Error *error)
{
    Arena arena = {0};
    BandSubset subset;
    bool ok = subset_find(&subset, covariance, bands, &arena, error);
    // The noise of mnf may have bands that are dead in its signal, which has no size for them.
    int kept = 0;
    for (int i = 0; ok && i < subset.size; i++)
        if (!isnan(rounding.sizes[subset.index[i]]))
            subset.index[kept++] = subset.index[i];
    subset.size = kept;
    *result = (RoundedRank){subset.size, subset.size, LEAST_SHRINKAGE, 0};
    if (ok)
        ok = count_directions(&subset, covariance, rounding, result, error);
    arena_free(&arena);
    return ok;
}
