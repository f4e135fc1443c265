// Constrained energy minimisation: t' R^-1 x / t' R^-1 t, where R is the mean of x x'. R is a multiple of
// C + k m m', so its inverse follows from the whitening of C, which is far better conditioned.
#include "analysis/whitening.h"

#include <cblas.h>
#include <string.h>

bool fit_cem(const Background *background, Fitted *fitted, Error *error)
{
    Whitening whitening;
    double *zeros = memset(fitted->projection.mean, 0, (size_t)background->bands * sizeof *zeros), length,
           mean_length = 0;
    if (!whitening_find(&whitening, background, error))
        return false;
    const double *mean = whitening_of_target(&whitening, background->mean, zeros, &mean_length, &(Error){0});
    const double pixels = (double)background->pixels,
                 k = pixels / (pixels - (double)background->settings->ddof);
    const double share =
        // R^-1 takes out this share of the whitened target's part along the mean.
        1 - 1 / (1 + k * mean_length * mean_length);
    for (int64_t at = 0; at < background->target_count * background->bands; at += background->bands) {
        double *axes = whitening_of_target(&whitening, background->targets + at, zeros, &length, error);
        if (!axes)
            return false;
        // A mean of 0 has no direction, and R is then a multiple of C.
        const double along = mean ? cblas_ddot(whitening.rows, mean, 1, axes, 1) : 0;
        if (mean)
            cblas_daxpy(whitening.rows, -share * along, mean, 1, axes, 1);
        if (!whitening_store_filter(&whitening, axes, 1 / (length * (1 - share * along * along)),
                                    fitted->projection.weights + at, error))
            return false;
    }
    return true;
}
