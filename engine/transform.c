#include "engine/transform.h"

#include "engine/input/sensor.h"
#include "engine/job.h"
#include "engine/model/apply.h"
#include "engine/model/footprint.h"
#include "engine/model/labelling.h"
#include "engine/model/target.h"

#include <string.h>

// Returns the header of the first cube, or of the saved sums where there is no cube.
static const SumsHeader *leading_header(const Transform *transform)
{
    const Input *input = transform->request.input;
    return input ? &input->header : &transform->stats.sums.header;
}

static bool open_stored(Transform *transform, Error *error)
{
    const Context *context = transform->context;
    const Settings *settings = context->settings;
    Input *input = transform->request.input;
    if (settings->stats &&
        !stored_open_for(&transform->stats, context, settings->stats,
                         (StoredUse){.to_classify = model_classifies(transform->request.kind)}, input, error))
        return false;
    const StoredUse use = {.as_noise = true,
                           .noise_chosen = transform->request.noise_chosen,
                           .signal = settings->stats ? &transform->stats.sums.header : NULL};
    if (settings->noise_stats &&
        !stored_open_for(&transform->noise_stats, context, settings->noise_stats, use, input, error))
        return false;
    if (!settings->stats && !settings->noise_stats)
        return true;
    SumsHeader *signal = settings->stats ? &transform->stats.sums.header : &input->header;
    sensor_share_units(signal, &transform->noise_stats.sums.header, settings->scaled);
    return !input || !signal->scaled || input_use_scaling(input, error);
}

bool transform_open(Transform *transform, Context *context, TransformRequest request, Error *error)
{
    *transform = (Transform){.context = context, .request = request};
    Input *input = request.input;
    if (input)
        input->header.noise = NOISE_NONE; // the setting is for the noise of mnf alone
    if ((input && !input_check_bad_band_list(input, error)) || !open_stored(transform, error))
        return false;
    if (input)
        input_announce(input, context);
    const bool has_units = request.kind->id == MODEL_PCA && context->settings->matrix == MATRIX_COVARIANCE;
    if (has_units && !request.others.count &&
        !header_applies_scale(leading_header(transform), context->settings->scaled))
        note_stored_units(context, leading_header(transform));
    return targets_read(&transform->request.targets, context->settings, input, leading_header(transform),
                        error);
}

// Every reading reserves what the later ones will take, so that a run is not refused after its first.
static Reserve reserve_for(const Transform *transform, const ResultSink *result_sink, int64_t sink_bytes,
                           bool keeps_model)
{
    const Context *context = transform->context;
    const Settings *settings = context->settings;
    const SumsHeader *header = leading_header(transform), *stats = &transform->stats.sums.header;
    const GivenTargets *targets = &transform->request.targets;
    bool rescales = keeps_model && (header->scaled || header_has_scaling(header));
    if (settings->stats)
        rescales = keeps_model ? stats->scaled : !headers_share_scaling(header, stats);
    Reserve reserve = model_reserve(context, transform->request.kind, targets->count, header, rescales);
    // The smallest block has two copies of its scores, and so has a tile of the kernel.
    reserve.fixed += targets->bytes + targets->count * KIB;
    reserve.fixed += results_bytes(context, result_sink, header->bands);
    reserve.fixed += sink_bytes + project_bytes(settings, transform->request.input);
    reserve.fixed += stored_table_bytes(&transform->stats) + stored_table_bytes(&transform->noise_stats);
    if (settings->noise_stats)
        reserve.fixed += moments_bytes(header->bands);
    return reserve;
}

static bool load_noise(Transform *transform, Model *model, Error *error)
{
    StoredSums *stored = &transform->noise_stats;
    return sums_hold(&stored->sums, 1, error) && stored_read(stored, error) &&
           stored_check_unchanged(stored, error) &&
           model_take_noise(transform->context, &stored->sums, model, error);
}

// The rows of a table of pixels need not be neighbours.
static Noise usual_noise(const Input *input)
{
    const Cube *cube = input ? &input->source->cube : NULL;
    return cube && cube->lines > 1 && cube->samples > 1 ? NOISE_LOWER_RIGHT : NOISE_REGRESSION;
}

static bool run_with_noise(Transform *transform, const Job *job, Sums *sums, NoiseSource *source,
                           Error *error)
{
    Context *context = transform->context;
    const Settings *settings = context->settings;
    const Noise direction = settings->noise ? settings->noise : usual_noise(transform->request.input);
    *source = (NoiseSource){settings->noise_stats ? transform->noise_stats.sums.header.noise : direction,
                            settings->noise_stats};
    job->results->noise_source = source;
    if (settings->noise_stats)
        return load_noise(transform, job->model, error) && job_run(context, job, sums, error);
    if (direction == NOISE_REGRESSION)
        return job_run(context, job, sums, error);
    return job_run_with_noise(context, *job, direction, sums, error);
}

// Reads the training pixels of every cube again.
static bool count_confusion(const Transform *transform, const Job *job, const Sums *sums, Error *error)
{
    Context *context = transform->context;
    const TransformRequest *request = &transform->request;
    const int64_t held_bytes = job_held_bytes(context, job, sums);
    const ProgressSpan end = span_part(job->span, 1, 0, 1);
    bool ok = labelling_count(context, job->model, request->input, held_bytes, end, job->confusion, error);
    for (int64_t i = 0; ok && i < request->others.count; i++) {
        Input input;
        ok = input_open(&input, context, request->others.items[i], error) &&
             model_admit(context, job->model, &input, error) &&
             labelling_count(context, job->model, &input, held_bytes, end, job->confusion, error);
        input_close(&input);
    }
    return ok;
}

static bool run_job(Transform *transform, Job job, Error *error)
{
    Context *context = transform->context;
    Sums own = {0}, differences = {0}, *sums = job.stored ? &job.stored->sums : &own;
    NoiseSource noise_source;
    job.summing.differences = &differences;
    bool ok = job.training->kind->needs_noise ? run_with_noise(transform, &job, sums, &noise_source, error)
                                              : job_run(context, &job, sums, error);
    ok = ok && (!job.scores || scores_finish(job.scores, job.model, error));
    if (job.confusion && sums->header.groups <= MOST_CONFUSED_CLASSES)
        ok = ok && count_confusion(transform, &job, sums, error);
    ok = ok && results_finish(job.results, sums, error);
    if (ok && job.scores)
        scores_count(job.scores, &context->facts);
    transform->held_bytes = job_held_bytes(context, &job, sums);
    sums_free(&own);
    sums_free(&differences);
    return ok;
}

static bool needs_sums(const Transform *transform, const ResultSink *sink)
{
    if (model_has_background(transform->request.kind) || transform->request.others.count ||
        !transform->request.input)
        return true;
    return sink->wants_sums || sink->wants_estimates || target_units_change_angles(leading_header(transform));
}

// Where the model is fitted to the cubes themselves, summing them looks for undeclared fill, and scoring need
// not. A classifier has summed only its training pixels.
static Input input_to_score(const Transform *transform, const Input *input)
{
    Input scored = *input;
    if (!transform->context->settings->stats && !model_classifies(transform->request.kind))
        scored.selection.fill_search = (FillSearch){0};
    return scored;
}

static bool fit(Transform *transform, ResultSink *result_sink, Scores *scores, int64_t sink_bytes,
                bool keeps_model, Error *error)
{
    const TransformRequest *request = &transform->request;
    Model *model = &transform->model;
    model_free(model);
    Results results = results_for(transform->context, result_sink,
                                  model_has_components(request->kind) ? &model->components : NULL);
    const bool classifies = model_classifies(request->kind);
    Arena arena = {0};
    const int64_t cells = classifies && result_sink->wants_diagnosis && !transform->context->settings->stats
                              ? MOST_CONFUSED_CLASSES * MOST_CONFUSED_CLASSES
                              : 0;
    const Job job = {.summing = {{request->input, .others = request->others},
                                 .all_groups = keeps_model || classifies,
                                 .only_live_bands = !keeps_model && !needs_sums(transform, result_sink),
                                 .reserve = reserve_for(transform, result_sink, sink_bytes, keeps_model)},
                     .stored = transform->context->settings->stats ? &transform->stats : NULL,
                     .training =
                         &(Training){request->kind, request->input, &request->targets, request->names},
                     .model = model,
                     .results = &results,
                     .scores = scores,
                     .span = request->span,
                     .confusion = cells ? arena_alloc(&arena, cells, sizeof(int64_t), error) : NULL};
    const bool ok = !error->status && run_job(transform, job, error);
    transform->held_bytes -= sink_bytes;
    results_free(&results);
    arena_free(&arena);
    return (!request->input || watch_conclude(request->input->watch, error)) && ok;
}

bool transform_run(Transform *transform, ResultSink *result_sink, Sink *sink, Error *error)
{
    if (!sink)
        return fit(transform, result_sink, NULL, 0, false, error);
    const Input *given = transform->request.input;
    const Input input = needs_sums(transform, result_sink) ? input_to_score(transform, given) : *given;
    Scores scores = {.input = &input, .sink = sink};
    const bool ok = fit(transform, result_sink, &scores, sink->bytes, false, error);
    scores_free(&scores);
    return ok;
}

bool transform_fit(Transform *transform, ResultSink *result_sink, int64_t sink_bytes, Error *error)
{
    return fit(transform, result_sink, NULL, sink_bytes, true, error);
}

bool transform_apply(Transform *transform, Input *input, Sink *sink, ProgressSpan span, Error *error)
{
    Context *context = transform->context;
    // The fit has announced all the cubes that it has read, and the first.
    if (context->settings->stats && strcmp(input->header.origin, leading_header(transform)->origin) != 0)
        input_announce(input, context);
    if (!model_admit(context, &transform->model, input, error))
        return false;
    const Input scored = input_to_score(transform, input);
    return model_apply(context, &transform->model, &scored, sink, transform->held_bytes + sink->bytes, span,
                       error);
}

void transform_close(Transform *transform)
{
    arena_free(&transform->request.targets.arena);
    model_free(&transform->model);
    stored_close(&transform->stats);
    stored_close(&transform->noise_stats);
}
