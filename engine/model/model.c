#include "engine/model/model.h"

#include "analysis/fit.h"
#include "base/blas_room.h"
#include "base/parallel.h"
#include "core/join.h"
#include "engine/model/classifier.h"
#include "engine/model/footprint.h"
#include "engine/model/target.h"
#include "engine/results/singular.h"

#include <string.h>

// What the threads of one model_fit share.
typedef struct {
    const Context *context;
    const Training *training;
    const Sums *sums;
    double progress;
    Model *model;
    Estimator *estimators; // for each thread
    Error *failures;       // for each group: why its scores are NaN, if they are
} Fitting;

static Projection *create_projections(int64_t count, ProjectionShape shape, int64_t bands, Arena *arena,
                                      Error *error)
{
    Projection *projections = arena_alloc(arena, count, sizeof *projections, error);
    for (int64_t i = 0; !error->status && i < count; i++) {
        double *values = arena_alloc(arena, projection_size(shape, bands), sizeof *values, error);
        if (values)
            projections[i] = projection_at(values, shape, bands);
    }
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

static bool create_components(Model *model, const Settings *settings, Error *error)
{
    Arena *arena = &model->arena;
    const int64_t bands = model->summed.bands,
                  rows = model_shape(settings, model->kind, model->targets.count, bands).rows;

    model->mean = arena_alloc(arena, bands, sizeof(double), error);
    model->deviations = arena_alloc(arena, bands, sizeof(double), error);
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

// A cube that is scored later is held to this header.
static bool describe_sums(Model *model, const Settings *settings, SumsHeader header, Error *error)
{
    header.groups = 0; // each turn sets them
    header.scaled |= settings->scaled == TOGGLE_ON;
    header.unscaled |= settings->scaled == TOGGLE_OFF;
    return header_copy(&model->summed, &header, &model->arena, error);
}

static bool check_sums(const Fitting *fitting, Error *error)
{
    const Model *model = fitting->model;
    const SumsHeader *header = &fitting->sums->header;
    if (!counts_live_bands(&fitting->estimators->counts) && sums_live_bands(fitting->sums))
        return FAIL(error, STATUS_FILE,
                    "%s: all the chosen bands are marked bad; give ⟦--bands all⟧ to use them",
                    header->origin);
    if (header->noise != NOISE_NONE)
        return FAIL(error, STATUS_FILE, "%s: these are sums of noise, and not of pixels", header->origin);
    if (header->grouping != GROUPING_NONE && model_has_components(model->kind))
        return FAIL(error, STATUS_FILE, "%s: these sums are in groups, which only a detector takes",
                    header->origin);
    if (header->grouping != GROUPING_NONE && model->kind->id == MODEL_LOCAL_RX)
        return FAIL(error, STATUS_OPTIONS, "%s: these sums are in groups, which ⟦--window⟧ does not take",
                    header->origin);
    if (model->noise && header->rescaled && !model->noise_is_scaled)
        return FAIL(error, STATUS_FILE,
                    "%s: is in stored units, but the cubes differ in scale; give ⟦--scaled⟧",
                    fitting->context->settings->noise_stats);
    return !model_classifies(model->kind) || classifier_check_sums(header, error);
}

// A classifier has one projection for all its groups.
static int64_t projections_needed(const Fitting *fitting)
{
    return model_classifies(fitting->training->kind) ? 1 : fitting->sums->held_groups;
}

static bool create_model(const Fitting *fitting, Error *error)
{
    const Settings *settings = fitting->context->settings;
    const Training *training = fitting->training;
    const Sums *sums = fitting->sums;
    Model *model = fitting->model;
    model->kind = training->kind;
    if (!check_sums(fitting, error))
        return false;
    const TargetRequest request = {training->targets, training->input, model->kind->score == SCORE_ANGLE,
                                   &fitting->context->log};
    if (model->kind->needs_target)
        targets_find(fitting->estimators, sums, request, &model->targets, &model->arena, error);
    model->whitened = settings->whiten;
    if (error->status || !describe_sums(model, settings, sums->header, error) ||
        !describe_live_bands(model, fitting->estimators, error))
        return false;
    if (model_has_components(model->kind) && !create_components(model, settings, error))
        return false;
    model->local = local_rx_of(settings);
    model->shape = model_shape(settings, model->kind, model->targets.count, model->header.bands);
    const int64_t bands = sums->header.bands;
    model->projections = create_projections(projections_needed(fitting),
                                            model_shape(settings, model->kind, model->targets.count, bands),
                                            bands, &model->arena, error);
    return model->projections;
}

// Rounding may hide that a matrix which the model has inverted is singular.
static bool check_rounding(const Model *model, const Estimator *estimator, Error *error)
{
    if (model->noise)
        return singular_check(estimator, model->noise, "noise covariance", error);
    return !model->kind->inverts || singular_check(estimator, estimator->covariance, "covariance", error);
}

static bool regress_noise(Model *model, const Estimator *estimator, int64_t pixels, Error *error)
{
    double *noise =
        arena_alloc(&model->arena, model->summed.bands * model->summed.bands, sizeof *noise, error);
    model->noise = noise;
    model->noise_is_scaled = estimator->scaled;
    return noise && estimate_by_regression(estimator, pixels, noise, error);
}

static bool solve(Model *model, const Estimator *estimator, int64_t pixels, Projection projection,
                  Error *error)
{
    const int64_t bands = model->summed.bands;
    if (model->kind->inverts && !estimator_check_rank(estimator, error))
        return false;
    if (model->kind->needs_noise && !model->noise && !regress_noise(model, estimator, pixels, error))
        return false;
    Arena scratch = {0};
    const Background background = {estimator->settings,
                                   bands,
                                   estimator->mean,
                                   estimator->covariance,
                                   model->noise,
                                   model->targets.values,
                                   model->targets.count,
                                   pixels,
                                   singular_rounding(estimator),
                                   estimator->header->arithmetic,
                                   .scratch = &scratch};
    Fitted fitted = {projection, model->shape.rows, .components = &model->components};
    const bool ok = model_fits[model->kind->id](&background, &fitted, error);
    arena_free(&scratch);
    // Only kinds that have one group lower their rows, so no other thread reads them.
    if (fitted.rows != model->shape.rows)
        model->shape.rows = fitted.rows;
    for (int64_t band = 0; model->mean && band < bands; band++) {
        model->mean[band] = estimator->mean[band];
        model->deviations[band] = sqrt(fmax(estimator->covariance[band * bands + band], 0));
    }
    return ok && (fitted.proven_regular || check_rounding(model, estimator, error));
}

// Copies a fit, which is in all the bands of the sums, to a projection of the live bands. The two may start
// at the same place.
static void drop_dead_bands(ProjectionShape shape, const PixelCounts *counts, Projection from, Projection to)
{
    const int64_t bands = counts->bands;
    keep_live(from.mean, counts, to.mean);
    // The rows of a triangle stand for bands too, and so do the axes of all but dense weights.
    const bool triangular = shape.form == WEIGHTS_TRIANGULAR;
    for (int64_t row = 0; row < (triangular ? bands : shape.rows); row++)
        if (!triangular || counts->live[row])
            to.weights += keep_live(from.weights + row * bands, counts, to.weights);
    if (shape.form == WEIGHTS_DENSE)
        memmove(to.directions, from.directions, (size_t)(shape.directions * shape.rows) * sizeof(double));
    for (int64_t i = 0; shape.form != WEIGHTS_DENSE && i < shape.directions; i++)
        to.directions += keep_live(from.directions + i * bands, counts, to.directions);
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
    for (int64_t row = 0; row < model->shape.rows; row++)
        projection->weights[row * model->header.bands + band] *= ratio;
}

// A mean of NaN makes every score NaN. The weights are ones, as a BLAS may skip a zero.
static void blank(const Model *model, const Projection *projection)
{
    const int64_t bands = model->header.bands;
    for (int64_t band = 0; band < bands; band++)
        projection->mean[band] = NAN;
    for (int64_t row = 0; row < model->shape.rows; row++)
        for (int64_t band = 0; band < bands; band++)
            projection->weights[row * bands + band] = model->shape.form != WEIGHTS_TRIANGULAR || band <= row;
}

static Outcome fit_background(const Fitting *fitting, const Estimator *estimator, int64_t held,
                              Projection projection, Error *failure)
{
    Model *model = fitting->model;
    Estimate estimate = {0};
    const bool needs_estimate = model_has_background(model->kind) || !counts_live_bands(&estimator->counts);
    for (int64_t band = 0; !needs_estimate && band < model->summed.bands; band++)
        estimator->mean[band] = estimator->counts.live[band] ? 0 : NAN;
    const Outcome outcome =
        needs_estimate ? estimator_run(estimator, fitting->sums, held, &estimate, failure) : OUTCOME_DONE;
    if (outcome != OUTCOME_DONE || solve(model, estimator, estimate.count, projection, failure))
        return outcome;
    estimate_locate(estimator->header, estimate.id, failure);
    return outcome_of(failure);
}

static Outcome fit_classes(const Fitting *fitting, const Estimator *estimator, Projection projection,
                           Error *failure)
{
    Model *model = fitting->model;
    Fitted fitted = {projection, model->shape.rows, .rule = &model->rule};
    if (!classifier_fit(model->kind, estimator, fitting->sums, &fitted, &model->arena, failure))
        return OUTCOME_RUN_FAILED;
    model->shape.rows = fitted.rows;
    return OUTCOME_DONE;
}

static bool fit_group(void *user, int thread, int64_t held, Error *error)
{
    const Fitting *fitting = user;
    Model *model = fitting->model;
    const Estimator *estimator = &fitting->estimators[thread];
    Projection *projection = &model->projections[held];
    const int64_t bands = model->summed.bands;
    const Projection wide = projection_at(
        projection->mean, model_shape(estimator->settings, model->kind, model->targets.count, bands), bands);
    Error *failure = &fitting->failures[held];
    if (thread == 0 && !context_go_on(fitting->context, fitting->progress, error))
        return false;
    const Outcome outcome = model_classifies(model->kind)
                                ? fit_classes(fitting, estimator, wide, failure)
                                : fit_background(fitting, estimator, held, wide, failure);
    *projection = projection_at(wide.mean, model->shape, model->header.bands);
    if (outcome != OUTCOME_DONE) {
        blank(model, projection);
        return outcome == OUTCOME_GROUP_FAILED || FAIL(error, failure->status, "%s", failure->text);
    }

    drop_dead_bands(model->shape, &estimator->counts, wide, *projection);
    for (int64_t band = 0; model->header.scaled && band < model->header.bands; band++)
        rescale_band(model, projection, band, NO_SCALING, scaling_of_model(model, band));
    return true;
}

static bool offsets_apply(const Settings *settings, const SumsHeader *header)
{
    bool any = false;
    for (int64_t band = 0; band < header->bands; band++)
        any |= header->offsets[band] != 0;
    return any && settings->scaled != TOGGLE_OFF && !header->unscaled;
}

static bool prepare_fitting(Fitting *fitting, int threads, Arena *scratch, Error *error)
{
    const Sums *sums = fitting->sums;
    Model *model = fitting->model;
    const Input *input = fitting->training->input;
    fitting->estimators = arena_alloc(scratch, threads, sizeof(Estimator), error);
    fitting->failures = arena_alloc(scratch, sums->held_groups, sizeof(Error), error);

    for (int i = 0; !error->status && i < threads; i++) {
        if (!estimator_init(&fitting->estimators[i], fitting->context->settings, sums, scratch, error))
            return false;
        counts_keep_model_bands(&fitting->estimators[i].counts, &sums->header, fitting->context->settings,
                                input ? input->selection.good : NULL);
        fitting->estimators[i].regresses = false;
        fitting->estimators[i].for_detector = fitting->training->kind->inverts;
        fitting->estimators[i].scaled |=
            fitting->training->kind->from_zero && offsets_apply(fitting->context->settings, &sums->header);
    }
    if (error->status || (!model->projections && !create_model(fitting, error)))
        return false;
    model->summed.groups = model->header.groups = sums->held_groups;
    model->summed.ids = model->header.ids = arena_copy(&model->arena, sums->header.ids + sums->first_group,
                                                       sums->held_groups, sizeof(int64_t), error);
    if (model_classifies(model->kind)) {
        model->header.grouping = GROUPING_NONE;
        model->header.groups = 1;
    }
    return model->header.ids && blas_make_room(threads, error);
}

// The warnings come in the order of the groups, whichever threads fitted them.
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

bool model_take_noise(const Context *context, const Sums *noise, Model *model, Error *error)
{
    model->noise = estimate_noise(context->settings, noise, &model->arena, error);
    model->noise_is_scaled = header_applies_scale(&noise->header, context->settings->scaled);
    return model->noise;
}

bool model_fit(const Context *context, const Training *training, const Sums *sums, double progress,
               Model *model, Error *error)
{
    Sums named = *sums; // it shares the moments
    if (training->names.count)
        named.header.names = training->names;
    Fitting fitting = {context, training, &named, progress, .model = model};
    const int threads =
        (int)min64(model_fitting_threads(context, &sums->header), projections_needed(&fitting));
    Arena scratch = {0};
    bool ok = prepare_fitting(&fitting, threads, &scratch, error);
    ok = ok && parallel_for(threads, projections_needed(&fitting), fit_group, &fitting, error);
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
    Projection *copies = create_projections(header->groups, model->shape, header->bands, arena, error);
    const size_t bytes = (size_t)projection_size(model->shape, header->bands) * sizeof(double);
    for (int64_t group = 0; copies && group < header->groups; group++) {
        memcpy(copies[group].mean, model->projections[group].mean, bytes);
        for (int64_t band = 0; band < header->bands; band++)
            rescale_band(model, &copies[group], band, scaling_of_model(model, band),
                         cube_scaling(cube, header->source_bands[band]));
    }
    return copies;
}
