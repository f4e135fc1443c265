// The matched filter: (W d . W z) / |W d|^2.
#include "analysis/whitening.h"

#include <cblas.h>
#include <math.h>

// This takes a third of the time of whitening, which matters when each column has a filter. It fails unless
// the covariance is well clear of singular.
static bool solve_directly(const Background *background, double *filter)
{
    Error ignored = {0};
    BandSubset subset;
    if (background->target_count > 1 || background->settings->components ||
        background->arithmetic == ARITHMETIC_SINGLE)
        return false;
    if (!subset_require(&subset, background->covariance, background->bands, background->scratch, &ignored))
        return false;
    const double *offset = target_less_mean(&subset, background->targets, background->mean, &ignored);
    double *weights = offset ? arena_copy(subset.arena, offset, subset.size, sizeof *offset, &ignored) : NULL;
    if (!weights || !rounding_solve(&subset, background->covariance, background->rounding, weights))
        return false;
    const double energy = cblas_ddot(subset.size, offset, 1, weights, 1);
    if (!isnormal(energy))
        return false;
    cblas_dscal(subset.size, 1 / energy, weights, 1);
    subset_scatter(&subset, weights, 0, filter);
    return true;
}

static bool solve_by_whitening(const Background *background, double *filter, Error *error)
{
    Whitening whitening;
    if (!whitening_find(&whitening, background, error))
        return false;
    for (int64_t at = 0; at < background->target_count * background->bands; at += background->bands) {
        double length;
        const double *direction =
            whitening_of_target(&whitening, background->targets + at, background->mean, &length, error);
        if (!direction || !whitening_store_filter(&whitening, direction, 1 / length, filter + at, error))
            return false;
    }
    return true;
}

bool fit_mf(const Background *background, Fitted *fitted, Error *error)
{
    centre_on_mean(background, &fitted->projection);
    fitted->proven_regular = solve_directly(background, fitted->projection.weights);
    arena_free(background->scratch); // the budget has room for only one of the two ways
    return fitted->proven_regular || solve_by_whitening(background, fitted->projection.weights, error);
}
