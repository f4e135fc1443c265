// The axes along which the windows of local RX take their statistics. For --local mean they whiten the
// covariance. Otherwise they are the first components of -k, or the bands that vary.
#include "analysis/whitening.h"

#include <cblas.h>
#include <string.h>

static int64_t drop_zero_rows(double *weights, int64_t bands)
{
    int64_t rows = 0;
    for (const double *row = weights; row < weights + bands * bands; row += bands)
        if (cblas_dasum((int)bands, row, 1) > 0)
            memmove(weights + rows++ * bands, row, (size_t)bands * sizeof *row);
    return rows;
}

static bool take_first_components(const Background *background, Fitted *fitted, Error *error)
{
    arena_free(background->scratch); // the budget has room for only one decomposition
    Components first = {.count = background->settings->components,
                        .eigenvalues =
                            arena_alloc(background->scratch, background->bands, sizeof(double), error),
                        .weights = fitted->projection.weights};
    if (!first.eigenvalues ||
        !components_find(background->covariance, NULL, background->bands, &first, error))
        return false;
    fitted->rows = first.count;
    return true;
}

// A few huge values give a band a spread that is far above its mean.
static bool may_hold_wild_values(const Background *background)
{
    bool wide = false;
    for (int64_t band = 0; band < background->bands; band++)
        wide |= background->covariance[band * (background->bands + 1)] > 16 * pow(background->mean[band], 2);
    return wide;
}

bool fit_local_rx(const Background *background, Fitted *fitted, Error *error)
{
    const bool whitens = background->settings->local == LOCAL_MEAN;
    // Where the whole covariance is singular every window's is too, and fit_rx says so with its rank. But a
    // wild pixel makes the whole seem singular, and leaves the windows that lack it as they are.
    fitted->proven_regular =
        !whitens && !background->settings->components && may_hold_wild_values(background);
    if (fitted->proven_regular)
        centre_on_mean(background, &fitted->projection);
    else if (!fit_rx(background, fitted, error))
        return false;
    if (background->settings->components)
        return whitens || take_first_components(background, fitted, error);
    const int64_t bands = background->bands;
    double *weights = fitted->projection.weights;
    for (int64_t i = 0; !whitens && i < bands * bands; i++)
        weights[i] = i % (bands + 1) == 0 && background->covariance[i] > 0;
    fitted->rows = drop_zero_rows(weights, bands);
    return true;
}
