#include "engine/model/wild.h"

#include <inttypes.h>

#define ECLIPSING_RATIO                                                                                      \
    1e10 // of two eigenvalues; the rounding of the first then shows in the later components
#define WILD_DEVIATIONS 20
#define WILD_SPREAD_RATIO 1e4 // of one band's standard deviation to those of most others

const double *wild_score_limits(const Model *model, int64_t outputs, int64_t *count, Arena *arena,
                                Error *error)
{
    const Components *components = &model->components;
    *count = 0;
    // Data of low rank have such a gap too, but no pixel far out before it.
    for (int64_t i = 1; i < components->used_bands && i <= outputs && !*count; i++)
        if (components->eigenvalues[i - 1] > ECLIPSING_RATIO * components->eigenvalues[i])
            *count = i;
    double *limits = *count ? arena_alloc(arena, *count, sizeof *limits, error) : NULL;
    for (int64_t i = 0; limits && i < *count; i++)
        limits[i] = WILD_DEVIATIONS * (model->whitened ? 1 : sqrt(components->eigenvalues[i]));
    return limits;
}

bool wild_check_bands(const Model *model, const char *path, Error *error)
{
    const double *deviations = model->deviations;
    int64_t widest = 0, narrow = 0;
    for (int64_t band = 0; band < model->summed.bands; band++)
        if (deviations[band] > deviations[widest])
            widest = band;
    for (int64_t band = 0; band < model->summed.bands; band++)
        narrow += deviations[band] > 0 && WILD_SPREAD_RATIO * deviations[band] < deviations[widest];
    // A band that is merely in other units has a mean to match its spread.
    if (2 * narrow <= model->components.used_bands || deviations[widest] < 4 * fabs(model->mean[widest]))
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: band ⟨%" PRId64 "⟩ varies by %.0e, far more than the others; leave its wild values out "
                "with ⟦--valid-min⟧ and ⟦--valid-max⟧, or the band with ⟦--bands⟧",
                path, model->summed.source_bands[widest] + 1, deviations[widest]);
}
