// Principal components, and the minimum noise fraction, which is the same once the noise is whitened.
#include "analysis/fit.h"

#include <string.h>

bool fit_pca(const Background *background, Fitted *fitted, Error *error)
{
    Components *components = fitted->components;
    const size_t row_bytes = (size_t)background->bands * sizeof(double);
    if (!components_find(background->covariance, background->noise, background->bands, components, error))
        return false;
    fitted->rows = components->count;
    memcpy(fitted->projection.mean, background->mean, row_bytes);
    memcpy(fitted->projection.weights, components->weights, (size_t)components->count * row_bytes);
    return true;
}

bool fit_mnf(const Background *background, Fitted *fitted, Error *error)
{
    return fit_pca(background, fitted, error);
}
