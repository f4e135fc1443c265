// The Gaussian classifier, with equal priors: the least ln det C + (x - m)' C^-1 (x - m).
#include "analysis/class_axes.h"
#include "analysis/whitening.h"

#include <cblas.h>
#include <inttypes.h>
#include <string.h>

static bool fit_class(const Background *background, const ClassAxes *axes, int64_t c, ClassRule *rule,
                      Arena *arena, Error *error)
{
    const Classes *classes = background->classes;
    const int64_t rows = axes->rows, pixels = classes->pixels[c];
    const double *covariance = classes->covariances + c * classes->bands * classes->bands;
    const bool reduced = background->settings->components;
    if (pixels <= rows && background->settings->shrinkage == 0)
        return FAIL(error, STATUS_FILE,
                    "has %" PRId64 " valid pixels, and %" PRId64 " %s need %" PRId64 "; use ⟦-k %" PRId64
                    "⟧ or less, ⟦--shrinkage⟧ (such as 0.01) or ⟦--method mahalanobis⟧, or label more",
                    pixels, rows, reduced ? "components" : "bands", rows + 1, max64(1, pixels - 1));
    // Rounding in the projection onto the axes could hide a singular covariance, so it is checked in the
    // bands.
    BandSubset subset = axes->subset;
    subset.arena = arena;
    if (!reduced && !class_band_whitener(&subset, classes, covariance, "covariance", error))
        return false;
    const double *whitener = class_axes_whitener(axes, covariance, "covariance", arena, error);
    if (!whitener)
        return false;
    memcpy(rule->whiteners + c * rows * rows, whitener, (size_t)(rows * rows) * sizeof *whitener);
    for (int64_t i = 0; i < rows; i++)
        rule->penalties[c] -= 2 * log(whitener[i * rows + i]);
    double *mean = rule->means + c * rows;
    if (!class_check_width(mean, whitener, rows, error))
        return false;
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, axes->rows, whitener, axes->rows, mean,
                1);
    return true;
}

bool fit_gaussian(const Background *background, Fitted *fitted, Error *error)
{
    const Classes *classes = background->classes;
    ClassRule *rule = fitted->rule;
    ClassAxes axes;
    if (!class_axes_find(&axes, classes, background->covariance, background->pooled,
                         background->settings->components, background->scratch, error) ||
        !class_axes_place(&axes, classes, background->mean, rule->means, error))
        return false;
    fitted->rows = rule->axes = axes.rows;
    memcpy(fitted->projection.weights, axes.weights, (size_t)(axes.rows * classes->bands) * sizeof(double));
    centre_on_mean(background, &fitted->projection);
    for (int64_t c = 0; !error->status && c < classes->count; c++) {
        Arena arena = {0};
        if (!fit_class(background, &axes, c, rule, &arena, error))
            rule->at_fault = c;
        arena_free(&arena);
    }
    return !error->status;
}
