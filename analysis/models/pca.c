// Principal components, and the minimum noise fraction, which is the same once the noise is whitened.
#include "analysis/fit.h"

#include <cblas.h>
#include <inttypes.h>
#include <string.h>

// Scales the weights so that each score has a variance of 1. The reported components stay as they are, as in
// scikit-learn.
static bool whiten(const Components *components, int bands, double *weights, Error *error)
{
    for (int64_t i = 0; i < components->count; i++) {
        const double variance = components->eigenvalues[i];
        if (!(variance > dense_rank_tolerance(bands) * components->eigenvalues[0]))
            return FAIL(error, STATUS_FILE,
                        "only %" PRId64 " components vary, so no more can be whitened; use ⟦-k %" PRId64 "⟧",
                        i, i);
        cblas_dscal(bands, 1 / sqrt(variance), weights + i * bands, 1);
        cblas_dscal(bands, sqrt(variance), components->spectra + i * bands, 1);
    }
    return true;
}

bool fit_pca(const Background *background, Fitted *fitted, Error *error)
{
    Components *components = fitted->components;
    const size_t row_bytes = (size_t)background->bands * sizeof(double);
    if (!components_find(background->covariance, background->noise, background->bands, components, error))
        return false;
    fitted->rows = components->count;
    memcpy(fitted->projection.mean, background->mean, row_bytes);
    memcpy(fitted->projection.weights, components->weights, (size_t)components->count * row_bytes);
    return !background->settings->whiten ||
           whiten(components, (int)background->bands, fitted->projection.weights, error);
}

bool fit_mnf(const Background *background, Fitted *fitted, Error *error)
{
    return fit_pca(background, fitted, error);
}
