#include "engine/model/model.h"

#include "analysis/detectors.h"
#include "base/blas_room.h"
#include "base/parallel.h"
#include "engine/model/target.h"
#include "engine/results/singular.h"

#include <string.h>

// What the threads of one model_fit share.
typedef struct {
    const Context *context;
    const ModelRecipe *recipe;
    const Sums *sums;
    ProgressSpan span;
    Model *model;
    Estimator *estimators; // for each thread
    Error *failures;       // for each group: why its scores are NaN, if they are

} Fitting;

int64_t model_most_rows(const Settings *settings, ModelKind kind, int64_t bands)
{
    if (kind == MODEL_DETECTOR)
        return detector_rows(settings->method, bands);
    return settings->components ? min64(settings->components, bands) : bands;
}

bool model_has_own_spectra(const Settings *settings, ModelKind kind)
{
    return kind == MODEL_MNF || (kind == MODEL_PCA && settings->matrix == MATRIX_CORRELATION);
}

static Projection *create_projections(int64_t count, int64_t rows, int64_t bands, Arena *arena, Error *error)
{
    Projection *projections = arena_alloc(arena, count, sizeof *projections, error);
    for (int64_t i = 0; !error->status && i < count; i++)
        projections[i] = (Projection){.mean = arena_alloc(arena, bands, sizeof(double), error),
                                      .weights = arena_alloc(arena, rows * bands, sizeof(double), error),
                                      .direction = arena_alloc(arena, bands, sizeof(double), error)};
    return error->status ? NULL : projections;
}

// Moves the values of the live bands to the front of `to`, which may be `from`, and returns their number.
static int64_t keep_live(const double *from, const PixelCounts *counts, double *to)
{
    int64_t kept = 0;
    for (int64_t band = 0; band < counts->bands; band++)
        if (counts->live[band])
            to[kept++] = from[band];
    return kept;
}

static bool describe_live_bands(Model *model, const Estimator *estimator, Error *error)
{
    const SumsHeader *all = estimator->header;
    int64_t *bands = arena_alloc(&model->arena, all->bands, sizeof *bands, error);
    double *gains = arena_alloc(&model->arena, all->bands, sizeof *gains, error);
    double *offsets = arena_alloc(&model->arena, all->bands, sizeof *offsets, error);
    if (error->status)
        return false;
    model->header = (SumsHeader){.cube_bands = all->cube_bands,
                                 .source_bands = bands,
                                 .gains = gains,
                                 .offsets = offsets,
                                 .scale_factor = all->scale_factor,
                                 .scaled = estimator->scaled,
                                 .grouping = all->grouping,
                                 .column_width = all->column_width};
    keep_live(all->gains, &estimator->counts, gains);
    keep_live(all->offsets, &estimator->counts, offsets);
    for (int64_t band = 0; band < all->bands; band++)
        if (estimator->counts.live[band])
            bands[model->header.bands++] = all->source_bands[band];
    return true;
}

static bool create_components(Model *model, const Settings *settings, const SumsHeader *summed, Error *error)
{
    Arena *arena = &model->arena;
    const int64_t bands = summed->bands, rows = model_most_rows(settings, model->kind, bands);
    model->summed_bands = bands;
    model->summed_source_bands = arena_copy(arena, summed->source_bands, bands, sizeof(int64_t), error);
    model->mean = arena_alloc(arena, bands, sizeof(double), error);
    model->varying = arena_alloc(arena, bands, sizeof(bool), error);
    Components *components = &model->components;
    *components = (Components){.count = settings->components,
                               .eigenvalues = arena_alloc(arena, bands, sizeof(double), error),
                               .weights = arena_alloc(arena, rows * bands, sizeof(double), error),
                               .standardised = settings->matrix == MATRIX_CORRELATION,
                               .variance_share = settings->variance,
                               .least_eigenvalue = settings->snr.given ? 1 + (double)settings->snr.value : 0};
    components->spectra = model_has_own_spectra(settings, model->kind)
                              ? arena_alloc(arena, rows * bands, sizeof(double), error)
                              : components->weights;
    return !error->status;
}

static bool create_model(const Fitting *fitting, Error *error)
{
    static const char *const detectors[] = {[METHOD_RX] = "RX", [METHOD_MF] = "MF", [METHOD_ACE] = "ACE"};
    const Settings *settings = fitting->context->settings;
    Model *model = fitting->model;
    model->kind = fitting->recipe->kind;
    const Estimator *estimator = fitting->estimators;
    if (!counts_live_bands(&estimator->counts) && sums_live_bands(fitting->sums))
        return FAIL(error, STATUS_FILE,
                    "%s: all the chosen bands are marked bad; give --bands all to use them",
                    fitting->sums->header.origin);
    if (fitting->recipe->target)
        model->target =
            target_in_units_of(estimator, fitting->sums, fitting->recipe->target, &model->arena, error);
    if (error->status)
        return false;
    if (settings->window.outer && fitting->sums->header.grouping != GROUPING_NONE)
        return FAIL(error, STATUS_OPTIONS, "%s: these sums are in groups, which --window does not take",
                    fitting->sums->header.origin);
    if (!describe_live_bands(model, fitting->estimators, error))
        return false;
    const int64_t bands = fitting->sums->header.bands, rows = model_most_rows(settings, model->kind, bands);
    if (model->kind == MODEL_DETECTOR) {
        model->name = detectors[settings->method];
        model->local = local_rx_of(settings);
        model->score = settings->window.outer ? SCORE_LINEAR : detector_score(settings->method);
        model->rows = detector_rows(settings->method, model->header.bands);
    } else {
        model->name = model->kind == MODEL_PCA ? "PC" : "MNF";
        if (!create_components(model, settings, &fitting->sums->header, error))
            return false;
    }
    model->projections = create_projections(fitting->sums->held_groups, rows, bands, &model->arena, error);
    return model->projections;
}

// The short way to a matched filter, which matters when each column has one.
static bool solve_if_regular(const Fitting *fitting, const Estimator *estimator, const Projection *projection)
{
    const Settings *settings = fitting->context->settings;
    const bool matched =
        fitting->recipe->kind == MODEL_DETECTOR && settings->method == METHOD_MF && !settings->components;
    if (!matched || !fitting->model->target || estimator->header->arithmetic == ARITHMETIC_SINGLE)
        return false;
    return detector_try_matched_filter(estimator->mean, estimator->covariance, fitting->model->target,
                                       estimator->header->bands, singular_rounding(estimator), projection);
}

static bool solve(const Fitting *fitting, const Estimator *estimator, const Estimate *estimate,
                  const Projection *projection, Error *error)
{
    const Settings *settings = fitting->context->settings;
    const int64_t bands = estimator->header->bands;
    Model *model = fitting->model;
    if (model->kind == MODEL_DETECTOR) {
        if (!estimator_check_rank(estimator, error))
            return false;
        if (settings->window.outer)
            return detector_build_local(settings->local, settings->components, estimate->mean,
                                        estimate->covariance, bands, projection, &model->rows, error);
        return detector_build(settings->method, settings->components, estimate->mean, estimate->covariance,
                              model->target, bands, projection, error);
    }
    if (!components_find(estimate->covariance, fitting->recipe->noise, bands, &model->components, error))
        return false;
    model->rows = model->components.count;
    for (int64_t band = 0; band < bands; band++) {
        projection->mean[band] = model->mean[band] = estimate->mean[band];
        model->varying[band] = estimate->covariance[band * bands + band] > 0;
    }
    memcpy(projection->weights, model->components.weights, (size_t)(model->rows * bands) * sizeof(double));
    return true;
}

static bool check_rounding(const Fitting *fitting, const Estimator *estimator, Error *error)
{
    if (fitting->model->kind == MODEL_MNF)
        return singular_check(estimator, fitting->recipe->noise, "noise covariance", error);
    return fitting->model->kind == MODEL_PCA ||
           singular_check(estimator, estimator->covariance, "covariance", error);
}

static void drop_dead_bands(const Model *model, const PixelCounts *counts, const Projection *projection)
{
    // The rows of a square matrix stand for bands too.
    const bool square = model->score != SCORE_LINEAR;
    double *kept = projection->weights;
    for (int64_t row = 0; row < (square ? counts->bands : model->rows); row++)
        if (!square || counts->live[row])
            kept += keep_live(projection->weights + row * counts->bands, counts, kept);
    keep_live(projection->mean, counts, projection->mean);
    keep_live(projection->direction, counts, projection->direction);
}

static BandScaling scaling_of_model(const Model *model, int64_t band)
{
    return (BandScaling){model->header.gains[band], model->header.offsets[band], model->header.scale_factor};
}

// Makes one band of a projection take values that are stored another way. A band with no gain is constant.
static void rescale_band(const Model *model, const Projection *projection, int64_t band, BandScaling from,
                         BandScaling to)
{
    const double mean = (projection->mean[band] * from.gain + from.offset) / from.factor;
    projection->mean[band] = to.gain == 0 ? 0 : (mean * to.factor - to.offset) / to.gain;
    const double ratio = from.gain == 0 ? 0 : to.gain / to.factor / (from.gain / from.factor);
    for (int64_t row = 0; row < model->rows; row++)
        projection->weights[row * model->header.bands + band] *= ratio;
}

// A mean of NaN makes every score NaN. The weights are ones, as a BLAS may skip a zero.
static void blank(const Model *model, const Projection *projection)
{
    const int64_t bands = model->header.bands;
    for (int64_t band = 0; band < bands; band++)
        projection->mean[band] = NAN;
    for (int64_t row = 0; row < model->rows; row++)
        for (int64_t band = 0; band < bands; band++)
            projection->weights[row * bands + band] = model->score == SCORE_LINEAR || band <= row;
}

static bool fit_group(void *user, int thread, int64_t held, Error *error)
{
    const Fitting *fitting = user;
    const Model *model = fitting->model;
    const Estimator *estimator = &fitting->estimators[thread];
    const Projection *projection = &model->projections[held];
    Error *failure = &fitting->failures[held];
    if (thread == 0 && !context_go_on(fitting->context, fitting->span.start, error))
        return false;
    Estimate estimate;
    Outcome outcome = estimator_run(estimator, fitting->sums, held, &estimate, failure);
    const bool regular = outcome == OUTCOME_DONE && solve_if_regular(fitting, estimator, projection);
    if (outcome == OUTCOME_DONE && !regular &&
        !(solve(fitting, estimator, &estimate, projection, failure) &&
          check_rounding(fitting, estimator, failure))) {
        outcome = outcome_of(failure);
        estimate_locate(estimator->header, estimate.id, failure);
    }
    if (outcome != OUTCOME_DONE) {
        blank(model, projection);
        return outcome == OUTCOME_GROUP_FAILED || FAIL(error, failure->status, "%s", failure->text);
    }

    drop_dead_bands(model, &estimator->counts, projection);
    for (int64_t band = 0; model->header.scaled && band < model->header.bands; band++)
        rescale_band(model, projection, band, NO_SCALING, scaling_of_model(model, band));
    return true;
}

static bool prepare_fitting(Fitting *fitting, int threads, Arena *scratch, Error *error)
{
    const Sums *sums = fitting->sums;
    Model *model = fitting->model;
    fitting->estimators = arena_alloc(scratch, threads, sizeof(Estimator), error);
    fitting->failures = arena_alloc(scratch, sums->held_groups, sizeof(Error), error);

    for (int i = 0; !error->status && i < threads; i++) {
        if (!estimator_init(&fitting->estimators[i], fitting->context->settings, sums, scratch, error))
            return false;
        counts_keep_model_bands(&fitting->estimators[i].counts, &sums->header, fitting->context->settings,
                                fitting->recipe->good);
        fitting->estimators[i].for_detector = fitting->recipe->kind == MODEL_DETECTOR;
    }
    if (error->status || (!model->projections && !create_model(fitting, error)))
        return false;
    model->header.groups = sums->held_groups;
    model->header.ids = arena_copy(&model->arena, sums->header.ids + sums->first_group, sums->held_groups,
                                   sizeof(int64_t), error);
    return model->header.ids && blas_make_room(threads, error);
}

// In the order of the groups, whichever threads fitted them.
static bool report_groups(const Fitting *fitting, Error *error)
{
    const Sums *sums = fitting->sums;
    const Log *log = &fitting->context->log;
    Model *model = fitting->model;

    for (Error *failure = fitting->failures; failure < fitting->failures + sums->held_groups; failure++)
        if (failure->status && !failed_groups_add(&model->failed, &sums->header, log, failure))
            return FAIL(error, failure->status, "%s", failure->text);
    return true;
}

bool model_fit(const Context *context, const ModelRecipe *recipe, const Sums *sums, ProgressSpan span,
               Model *model, Error *error)
{
    const int threads = (int)max64(1, recipe->threads);
    Fitting fitting = {context, recipe, sums, span, .model = model};
    Arena scratch = {0};
    bool ok = prepare_fitting(&fitting, threads, &scratch, error);
    ok = ok && parallel_for(threads, sums->held_groups, fit_group, &fitting, error);
    ok = ok && report_groups(&fitting, error);
    arena_free(&scratch);
    return ok;
}

void model_free(Model *model)
{
    arena_free(&model->arena);
    *model = (Model){0};
}

const Projection *model_projections_for(const Model *model, const Cube *cube, Arena *arena, Error *error)
{
    const SumsHeader *header = &model->header;
    bool alike = true;
    for (int64_t band = 0; header->scaled && band < header->bands; band++) {
        const BandScaling own = scaling_of_model(model, band),
                          other = cube_scaling(cube, header->source_bands[band]);
        alike &= own.gain == other.gain && own.offset == other.offset && own.factor == other.factor;
    }
    if (alike)
        return model->projections;
    Projection *copies = create_projections(header->groups, model->rows, header->bands, arena, error);
    const size_t row_bytes = (size_t)header->bands * sizeof(double);
    for (int64_t group = 0; copies && group < header->groups; group++) {
        memcpy(copies[group].mean, model->projections[group].mean, row_bytes);
        memcpy(copies[group].weights, model->projections[group].weights, (size_t)model->rows * row_bytes);
        memcpy(copies[group].direction, model->projections[group].direction, row_bytes);
        for (int64_t band = 0; band < header->bands; band++)
            rescale_band(model, &copies[group], band, scaling_of_model(model, band),
                         cube_scaling(cube, header->source_bands[band]));
    }
    return copies;
}
