#include "analysis/components.h"

#include "analysis/dense.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>

static int64_t count_to_share(const double *eigenvalues, int64_t size, double share)
{
    double total = 0, held = 0;
    for (int64_t i = 0; i < size; i++)
        total += eigenvalues[i];
    int64_t count = 0;
    while (count < size && held < share * total)
        held += eigenvalues[count++];
    return count;
}

static bool settle_count(Components *components, Error *error)
{
    const double *eigenvalues = components->eigenvalues;
    if (components->count)
        return true;
    if (components->variance_share > 0)
        components->count = count_to_share(eigenvalues, components->used_bands, components->variance_share);
    else
        while (components->count < components->used_bands &&
               eigenvalues[components->count] >= components->least_eigenvalue)
            components->count++;
    return components->count || FAIL(error, STATUS_FILE,
                                     "no component has that ratio of signal to noise; the best has %.3g, so "
                                     "lower ⟦--snr⟧, or use ⟦-k⟧",
                                     eigenvalues[0] - 1);
}

// Turns `matrix` into its eigenvectors, and returns the rows of those that are kept, the largest last.
static double *decompose(const BandSubset *subset, double *matrix, Components *components, Error *error)
{
    const int size = subset->size;
    const double *rising = dense_largest_eigen(subset, matrix, components->count, error);
    if (!rising)
        return NULL;
    for (int i = 0; i < size; i++)
        components->eigenvalues[i] = fmax(rising[size - 1 - i], 0);
    return settle_count(components, error) ? matrix + (size - components->count) * size : NULL;
}

// An eigenvector's sign is arbitrary, and differs between LAPACK builds.
static void orient(double *rows, int64_t count, int size)
{
    for (double *row = rows; row < rows + count * size; row += size)
        if (row[cblas_idamax(size, row, 1)] < 0)
            cblas_dscal(size, -1, row, 1);
}

// Puts the kept rows in falling order, and in all the bands. `to` may be NULL.
static void scatter(const BandSubset *subset, const double *rows, int64_t count, double *to)
{
    for (int64_t i = 0; to && i < count; i++)
        subset_scatter(subset, rows + (count - 1 - i) * subset->size, 0, to + i * subset->bands);
}

// A band that varies but has no noise would be the first component, so it cannot just be left out.
static bool check_noise(const BandSubset *subset, const double *noise, Error *error)
{
    BandSubset noisy;
    int64_t rank;
    if (!subset_find(&noisy, noise, subset->bands, subset->arena, error))
        return false;
    if (!noisy.size)
        return FAIL(error, STATUS_FILE,
                    "the noise covariance is singular: rank 0; it needs valid neighbours that differ");
    for (int i = 0; i < subset->size; i++) {
        const int64_t band = subset->index[i];
        if (noise[band * subset->bands + band] > 0)
            continue;
        if (!dense_rank(&noisy, noise, &rank, error))
            return false;
        return FAIL(error, STATUS_FILE,
                    "the noise covariance is singular: rank %" PRId64 ", as number ⟨%" PRId64
                    "⟩ of the selected bands varies but has no noise; leave it out with ⟦--bands⟧",
                    rank, band + 1);
    }
    return true;
}

static bool whiten_and_decompose(const BandSubset *subset, const double *covariance, const double *noise,
                                 Components *components, Error *error)
{
    const int size = subset->size;
    if (!check_noise(subset, noise, error))
        return false;
    const double *whitener = dense_whitener(subset, noise, "noise covariance", "", error);
    double *matrix = whitener ? subset_gather(subset, covariance, error) : NULL;
    if (!matrix)
        return false;
    // Any W with W N W' = I gives the same weights as the symmetric root of Spectral Python.
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, size, size, 1, whitener,
                size, matrix, size);
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size, size, 1, whitener,
                size, matrix, size);
    double *rows = decompose(subset, matrix, components, error);
    if (!rows)
        return false;
    const int count = (int)components->count;
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, count, size, 1, whitener,
                size, rows, size);
    orient(rows, count, size);
    scatter(subset, rows, count, components->weights);
    // The spectra are the weights times the noise, which is W^-1 W'^-1.
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, count, size, 1, whitener,
                size, rows, size);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, count, size, 1, whitener,
                size, rows, size);
    scatter(subset, rows, count, components->spectra);
    return true;
}

static bool decompose_plainly(const BandSubset *subset, double *matrix, Components *components, Error *error)
{
    double *rows = decompose(subset, matrix, components, error);
    if (!rows)
        return false;
    orient(rows, components->count, subset->size);
    scatter(subset, rows, components->count, components->weights);
    scatter(subset, rows, components->count, components->spectra);
    return true;
}

static bool standardise_and_decompose(const BandSubset *subset, const double *covariance,
                                      Components *components, Error *error)
{
    double *scales, *correlation = dense_correlation(subset, covariance, &scales, error);
    if (!decompose_plainly(subset, correlation, components, error))
        return false;
    for (int64_t row = 0; row < components->count; row++)
        for (int i = 0; i < subset->size; i++) {
            const int64_t at = row * subset->bands + subset->index[i];
            components->weights[at] *= scales[i];
            if (components->spectra)
                components->spectra[at] /= scales[i];
        }
    return true;
}

static bool find(const BandSubset *subset, const double *covariance, const double *noise,
                 Components *components, Error *error)
{
    if (components->count < 0 || components->count > subset->size)
        return FAIL(error, STATUS_OPTIONS,
                    "%" PRId64 " components were asked for, but only %d bands are neither dead nor constant; "
                    "use ⟦-k %d⟧ or less",
                    components->count, subset->size, subset->size);
    components->used_bands = subset->size;
    if (noise)
        return whiten_and_decompose(subset, covariance, noise, components, error);
    if (components->standardised)
        return standardise_and_decompose(subset, covariance, components, error);
    return decompose_plainly(subset, subset_gather(subset, covariance, error), components, error);
}

bool components_find(const double *covariance, const double *noise, int64_t bands, Components *components,
                     Error *error)
{
    Arena arena = {0};
    BandSubset subset;
    const bool ok = subset_require(&subset, covariance, bands, &arena, error) &&
                    find(&subset, covariance, noise, components, error);
    arena_free(&arena);
    return ok;
}

void components_rebuild(const Components *components, const double *mean, int64_t bands, const double *scores,
                        int64_t pixels, double *values)
{
    for (int64_t band = 0; band < bands; band++)
        for (int64_t pixel = 0; pixel < pixels; pixel++)
            values[band * pixels + pixel] = mean[band];
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)bands, (int)pixels, (int)components->count, 1,
                components->spectra, (int)bands, scores, (int)pixels, 1, values, (int)pixels);
}
