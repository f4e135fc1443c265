// The classifier of the least (x - m)' P^-1 (x - m), where P is the pooled covariance. Once P is whitened,
// only the space that the classes' means span matters, so a pixel needs no more axes than there are classes.
#include "analysis/class_axes.h"
#include "analysis/whitening.h"

#include <cblas.h>
#include <lapacke.h>

// Linear discriminants would do as well, but they grow with the square of the classes' distance, and float32
// would lose their differences.
static bool keep_span_of_means(ClassAxes *axes, const Background *background, double *places, Error *error)
{
    const int count = (int)background->classes->count, rows = axes->rows, bands = (int)background->bands;
    double *factors = arena_alloc(background->scratch, count, sizeof *factors, error);
    double *weights = arena_alloc(background->scratch, (int64_t)count * bands, sizeof *weights, error);
    if (error->status || !class_axes_place(axes, background->classes, background->mean, places, error))
        return false;
    if (LAPACKE_dgeqrf(LAPACK_COL_MAJOR, rows, count, places, rows, factors) ||
        LAPACKE_dorgqr(LAPACK_COL_MAJOR, rows, count, count, places, rows, factors))
        return FAIL(error, STATUS_MEMORY, "out of memory");
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, bands, rows, 1, places, rows, axes->weights,
                bands, 0, weights, bands);
    axes->weights = weights;
    axes->rows = count;
    return true;
}

bool fit_mahalanobis(const Background *background, Fitted *fitted, Error *error)
{
    const Classes *classes = background->classes;
    const int64_t components = background->settings->components;
    const int bands = (int)classes->bands;
    ClassRule *rule = fitted->rule;
    ClassAxes axes;
    if (!class_axes_find(&axes, classes, background->covariance, background->pooled, components,
                         background->scratch, error))
        return false;
    if (components) {
        const double *whitener =
            class_axes_whitener(&axes, background->pooled, "pooled covariance", background->scratch, error);
        if (!whitener)
            return false;
        cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, axes.rows, bands, 1,
                    whitener, axes.rows, axes.weights, bands);
    }
    if (classes->count < axes.rows && !keep_span_of_means(&axes, background, rule->means, error))
        return false;
    if (!class_axes_place(&axes, classes, background->mean, rule->means, error))
        return false;
    fitted->rows = rule->axes = axes.rows;
    cblas_dcopy(axes.rows * bands, axes.weights, 1, fitted->projection.weights, 1);
    centre_on_mean(background, &fitted->projection);
    for (int64_t c = 0; !error->status && c < classes->count; c++)
        if (!class_check_width(rule->means + c * axes.rows, NULL, axes.rows, error))
            rule->at_fault = c;
    return !error->status;
}
