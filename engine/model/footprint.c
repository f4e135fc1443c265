#include "engine/model/footprint.h"

#include "analysis/matrices.h"
#include "engine/results/estimate.h"

ProjectionShape model_shape(const Settings *settings, const ModelKind *kind, int64_t targets, int64_t bands)
{
    if (kind->rows == ROWS_FILTERS)
        return (ProjectionShape){kind->score, WEIGHTS_DENSE, targets, 0};
    if (kind->rows == ROWS_SCALES)
        return (ProjectionShape){kind->score, WEIGHTS_DIAGONAL, 1, targets};
    if (settings->components)
        return (ProjectionShape){kind->score, WEIGHTS_DENSE, min64(settings->components, bands), targets};
    return (ProjectionShape){kind->score, kind->score == SCORE_LINEAR ? WEIGHTS_DENSE : WEIGHTS_TRIANGULAR,
                             bands, targets};
}

bool model_has_own_spectra(const Settings *settings, const ModelKind *kind)
{
    return kind->needs_noise || settings->whiten ||
           (model_has_components(kind) && settings->matrix == MATRIX_CORRELATION);
}

static int64_t fitting_bytes(const Settings *settings, int64_t bands)
{
    return estimator_bytes(settings, bands) + analysis_bytes(bands);
}

// These threads get at most a quarter of --memory, so that most of it is left for groups. Under a small
// budget there is just one. Otherwise a user who gave the minimum that a refusal named would get more
// threads, and be refused again.
int model_fitting_threads(const Context *context, const SumsHeader *header)
{
    const int64_t memory = context->settings->memory;
    const int64_t room = memory ? (memory - 32 * MIB) / 4 : 512 * MIB;
    const int64_t threads =
        min64(context->devices.threads, room / fitting_bytes(context->settings, header->bands));
    return (int)max64(1, min64(threads, header->groups));
}

Reserve model_reserve(const Context *context, const ModelKind *kind, int64_t targets,
                      const SumsHeader *header, bool rescales)
{
    const Settings *settings = context->settings;
    const int64_t bands = header->bands, row_bytes = bands * (int64_t)sizeof(double);
    const ProjectionShape shape = model_shape(settings, kind, targets, bands);
    const int64_t projection_bytes = projection_size(shape, bands) * (int64_t)sizeof(double);
    // A classifier is fitted to all its covariances at once, and keeps a whitener for each.
    if (model_classifies(kind))
        return (Reserve){.fixed = plan_margin(bands) + 2 * projection_bytes + fitting_bytes(settings, bands) +
                                  6 * bands * row_bytes,
                         .per_group = (bands + 4 + kind->whitens_each_class * shape.rows) * row_bytes +
                                      (int64_t)sizeof(Error)};
    const int64_t matrices = model_has_components(kind) + kind->needs_noise;
    const int64_t spectra = model_has_own_spectra(settings, kind) ? shape.rows : 0;
    // The targets are kept, and a fit makes three vectors of each.
    const int64_t fitting =
        targets * row_bytes +
        model_fitting_threads(context, header) * (fitting_bytes(settings, bands) + 3 * targets * row_bytes);
    return (Reserve){.fixed = plan_margin(bands) + (matrices * bands + spectra) * row_bytes + fitting,
                     .per_group = (rescales ? 2 : 1) * projection_bytes + (int64_t)sizeof(Error)};
}
