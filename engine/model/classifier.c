#include "engine/model/classifier.h"

#include "base/pages.h"
#include "engine/results/singular.h"

#include <inttypes.h>

bool classifier_check_sums(const SumsHeader *header, Error *error)
{
    if (header->grouping != GROUPING_CLASSES)
        return FAIL(error, STATUS_OPTIONS, "%s: has no classes to learn from; give ⟦--classes⟧",
                    header->origin);
    // Its pixels would be given to other classes, and nothing in the map would show it.
    for (int64_t label = 1; label <= header->names.count; label++)
        if (find_rising(header->ids, header->groups, label) < 0) {
            error_set(error, STATUS_FILE,
                      "has no pixel; draw it over the centres of some, or remove it from the training");
            estimate_locate(header, label, error);
            return false;
        }
    if (header->groups < 2)
        return FAIL(error, STATUS_FILE, "%s: has only one class; label two or more", header->origin);
    const int64_t odd = header->ids[0] < 1 ? header->ids[0] : header->ids[header->groups - 1];
    return (odd >= 1 && odd <= MAX_MAP_LABEL) ||
           FAIL(error, STATUS_FILE,
                "%s: a map cannot hold class %" PRId64 "; number the classes from 1 to %d", header->origin,
                odd, MAX_MAP_LABEL);
}

static bool check_rounding(const Estimator *estimator, const char *name, Error *error)
{
    return estimator_check_rank(estimator, error) &&
           singular_check(estimator, estimator->covariance, name, error);
}

static bool estimate_classes(const Estimator *estimator, const Sums *sums, Classes *classes, Arena *arena,
                             Error *error)
{
    const int64_t bands = sums->header.bands, count = sums->header.groups, ddof = estimator->settings->ddof;
    int64_t *pixels = arena_alloc(arena, count, sizeof *pixels, error);
    double *means = arena_alloc(arena, count * bands, sizeof *means, error);
    double *covariances = arena_reserve(arena, count * bands * bands, sizeof *covariances, error);
    if (covariances)
        pages_prefer_huge(covariances, count * bands * bands * (int64_t)sizeof *covariances);
    *classes = (Classes){count, bands, ddof, pixels, means, covariances, sums->header.source_bands};
    for (int64_t c = 0; !error->status && c < count; c++) {
        pixels[c] = moments_count(&sums->moments[c]);
        if (pixels[c] <= ddof) {
            error_set(error, STATUS_FILE, "has %s valid pixel; label more, or remove it from the training",
                      pixels[c] ? "only one" : "no");
            estimate_locate(&sums->header, sums->header.ids[c], error);
        }
        Estimator own = *estimator;
        own.mean = means + c * bands;
        own.covariance = covariances + c * bands * bands;
        if (!error->status)
            estimator_run(&own, sums, c, &(Estimate){0}, error);
    }
    return !error->status;
}

// Rounding may hide that a matrix which the fit has inverted is singular.
static bool check_inverses(const Background *background, const Estimator *estimator, ClassRule *rule,
                           Error *error)
{
    const Classes *classes = background->classes;
    Estimator own = *estimator;
    own.mean = (double *)background->mean;
    own.covariance = (double *)background->pooled;
    if (!rule->whiteners)
        return check_rounding(&own, "pooled covariance", error);
    for (int64_t c = 0; !error->status && c < classes->count; c++) {
        own.mean = (double *)classes->means + c * classes->bands;
        own.covariance = (double *)classes->covariances + c * classes->bands * classes->bands;
        if (!check_rounding(&own, "covariance", error))
            rule->at_fault = c;
    }
    return !error->status;
}

static bool fit(const ModelKind *kind, const Estimator *estimator, const Sums *sums, Fitted *fitted,
                Arena *scratch, Error *error)
{
    const int64_t bands = sums->header.bands;
    double *total = arena_alloc(scratch, bands * bands, sizeof *total, error);
    double *pooled = arena_alloc(scratch, bands * bands, sizeof *pooled, error);
    Classes classes;
    if (!estimate_classes(estimator, sums, &classes, scratch, error) ||
        !classes_pool(&classes, estimator->mean, total, pooled, scratch, error))
        return false;
    const Background background = {
        estimator->settings, bands,           estimator->mean, total, .scratch = scratch,
        .classes = &classes, .pooled = pooled};
    if (model_fits[kind->id](&background, fitted, error) &&
        check_inverses(&background, estimator, fitted->rule, error))
        return true;
    if (fitted->rule->at_fault >= 0)
        estimate_locate(&sums->header, sums->header.ids[fitted->rule->at_fault], error);
    else
        error_prefix(error, "%s", sums->header.origin);
    return false;
}

bool classifier_fit(const ModelKind *kind, const Estimator *estimator, const Sums *sums, Fitted *fitted,
                    Arena *arena, Error *error)
{
    const int64_t count = sums->header.groups, rows = fitted->rows;
    *fitted->rule =
        (ClassRule){count, .means = arena_alloc(arena, count * rows, sizeof(double), error),
                    .penalties = arena_alloc(arena, count, sizeof(double), error), .at_fault = -1};
    if (kind->whitens_each_class)
        fitted->rule->whiteners = arena_alloc(arena, count * rows * rows, sizeof(double), error);
    Arena scratch = {0};
    const bool ok = !error->status && fit(kind, estimator, sums, fitted, &scratch, error);
    arena_free(&scratch);
    return ok;
}
