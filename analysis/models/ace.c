// The adaptive cosine estimator: (W d . W z)^2 / (|W d|^2 |W z|^2).
#include "analysis/whitening.h"

#include <string.h>

bool fit_ace(const Background *background, Fitted *fitted, Error *error)
{
    Whitening whitening;
    if (!whitening_find(&whitening, background, error))
        return false;
    for (int64_t i = 0; i < background->target_count; i++) {
        const double *direction = whitening_of_target(&whitening, background->targets + i * background->bands,
                                                      background->mean, &(double){0}, error);
        if (!direction)
            return false;
        if (whitening.triangular)
            subset_scatter(&whitening.subset, direction, 0,
                           fitted->projection.directions + i * background->bands);
        else
            memcpy(fitted->projection.directions + i * whitening.rows, direction,
                   (size_t)whitening.rows * sizeof *direction);
    }
    whitening_store(&whitening, fitted->projection.weights);
    centre_on_mean(background, &fitted->projection);
    return true;
}
