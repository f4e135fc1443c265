// The adaptive cosine estimator: (W d . W z)^2 / (|W d|^2 |W z|^2).
#include "analysis/whitening.h"

bool fit_ace(const Background *background, Fitted *fitted, Error *error)
{
    Whitening whitening;
    if (!whitening_find(&whitening, background, error))
        return false;
    double length;
    const double *direction = whitening_of_target(&whitening, background, &length, error);
    if (!direction)
        return false;
    subset_scatter(&whitening.subset, direction, 0, fitted->projection.direction);
    whitening_store(&whitening, fitted->projection.weights);
    centre_on_mean(background, &fitted->projection);
    return true;
}
