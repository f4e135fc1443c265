#include "engine/transform.h"

#include "base/clock.h"
#include "engine/memory.h"
#include "engine/model/project.h"
#include "engine/model/target.h"
#include "engine/results/results.h"
#include "engine/results/warnings.h"
#include "engine/sums/accumulate.h"

#include <string.h>

typedef struct {
    Transform *transform;
    bool keeps_model; // of all the groups, to be applied later
    Arena arena;
    Reserve reserve;
    ModelRecipe recipe;
    NoiseSource noise_source;
    bool noise_is_scaled;
    Results results;
    Scores scores;
    Columns columns;
    Sums own;         // of the cubes, where none are stored
    Sums differences; // between their neighbouring pixels, where one reading gives both
} TransformRun;

// That of the sums which the model is fitted to, or of their first cube.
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
        !stored_open_for(&transform->stats, context, settings->stats, (StoredUse){0}, input, error))
        return false;
    const StoredUse use = {.as_noise = true,
                           .noise_chosen = transform->request.noise_chosen,
                           .signal = settings->stats ? &transform->stats.sums.header : NULL};
    if (settings->noise_stats &&
        !stored_open_for(&transform->noise_stats, context, settings->noise_stats, use, input, error))
        return false;
    SumsHeader *signal = &transform->stats.sums.header, *noise = &transform->noise_stats.sums.header;
    if (!settings->stats && !settings->noise_stats)
        return true;
    // The signal and the noise must be in the same units.
    signal->scaled = noise->scaled =
        header_applies_scale(settings->stats ? signal : &input->header, settings->scaled) ||
        header_applies_scale(noise, settings->scaled);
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
    const bool has_units = request.kind == MODEL_PCA && context->settings->matrix == MATRIX_COVARIANCE;
    if (has_units && !request.others.count &&
        !header_applies_scale(leading_header(transform), context->settings->scaled))
        note_stored_units(context, leading_header(transform));
    const char *target = context->settings->target;
    return !input || !target || target_prepare(target, input, error);
}

static bool take_noise(void *user, const Sums *sums, ProgressSpan span, Error *error)
{
    (void)span;
    TransformRun *run = user;
    const Settings *settings = run->transform->context->settings;
    run->recipe.noise = estimate_noise(settings, sums, &run->arena, error);
    run->noise_source = (NoiseSource){sums->header.noise, settings->noise_stats};
    run->results.noise_source = &run->noise_source;
    run->noise_is_scaled = header_applies_scale(&sums->header, settings->scaled);
    return run->recipe.noise;
}

static Noise noise_direction(const Settings *settings)
{
    return settings->noise ? settings->noise : NOISE_LOWER_RIGHT;
}

static bool find_noise(TransformRun *run, ProgressSpan span, Error *error)
{
    Transform *transform = run->transform;
    const Settings *settings = transform->context->settings;
    // It reserves what the later passes will take, so that a refusal here names the whole run's minimum.
    const Consumer consumer = {take_noise, run, run->reserve, 0};
    if (settings->noise_stats)
        return stored_replay(&transform->noise_stats, 1, consumer, span, error);
    Input differences = *transform->request.input;
    differences.header.noise = noise_direction(settings);
    const Accumulation work = {.first = &differences,
                               .others = transform->request.others,
                               .identify = transform->request.others.count,
                               .span = span,
                               .consumer = consumer};
    Sums sums = {0};
    const bool ok = accumulate(transform->context, &work, &sums, error);
    sums_free(&sums);
    return ok;
}

static bool score_groups(TransformRun *run, const Sums *sums, ProgressSpan span, Error *error)
{
    Transform *transform = run->transform;
    Context *context = transform->context;
    Input input = *transform->request.input;
    run->scores.in_turns = sums->held_groups < sums->header.groups;
    if (run->columns.threads)
        return project_strip(context, &run->columns, &input, sums, &transform->model, &run->scores, error);
    // Summing the cube has already looked for undeclared fill.
    if (!context->settings->stats)
        input.selection.fill_search = (FillSearch){0};
    return project(context, &input, &transform->model, &run->scores, transform->held_bytes, span, error);
}

static bool fit_and_score(void *user, const Sums *sums, ProgressSpan span, Error *error)
{
    TransformRun *run = user;
    Transform *transform = run->transform;
    Context *context = transform->context;
    if (run->differences.held_groups && !take_noise(run, &run->differences, span, error))
        return false;
    if (run->recipe.noise && sums->header.rescaled && !run->noise_is_scaled)
        return FAIL(error, STATUS_FILE,
                    "%s: is in stored units, but the cubes differ in scale; give --scaled",
                    context->settings->noise_stats);
    if (context->settings->target && !run->recipe.target) {
        run->recipe.target =
            target_read(context->settings, transform->request.input, sums, &run->arena, error);
        if (!run->recipe.target)
            return false;
    }
    run->recipe.threads = memory_fitting_threads(context, &sums->header);
    if (!model_fit(context, &run->recipe, sums, span, &transform->model, error))
        return false;

    run->results.model = (ModelHeading){transform->model.name, run->recipe.noise, transform->model.target,
                                        context->settings->window};
    if (!results_take(&run->results, sums, (ProgressSpan){span.start, 0}, error))
        return false;
    sums_free(&run->differences);
    transform->held_bytes = memory_while_projecting(context, run->reserve, transform->request.input, sums);
    return !run->scores.sink || score_groups(run, sums, span, error);
}

// Takes as many stored groups at a time as the projection has room for.
static bool replay_stats(Transform *transform, const Accumulation *work, Error *error)
{
    if (!work->first)
        return stored_replay(&transform->stats, 1, work->consumer, work->span, error);
    const SumsHeader *header = &transform->stats.sums.header;
    const int64_t rows =
        model_most_rows(transform->context->settings, transform->request.kind, header->bands);
    PlanRequest request = accumulate_request(transform->context, work, work->first, header);
    request.task = task_project(header->bands, request.task.type, rows, SCORE_LINEAR);
    request.reserve = memory_beside_projection(request.reserve, header->bands);
    Plan plan;
    if (!devices_plan(&transform->context->devices, &request, work_in(&request), &plan, error))
        return false;
    return stored_replay(&transform->stats, plan.groups, work->consumer, work->span, error);
}

// Has `work` sum the noise too where it can. A budget that holds only one set of sums takes two readings.
static bool arrange_noise(TransformRun *run, Accumulation *work, Error *error)
{
    Context *context = run->transform->context;
    const Settings *settings = context->settings;
    const Noise direction = noise_direction(settings);
    if (!settings->stats && !settings->noise_stats &&
        accumulate_has_room_for_noise(context, work, direction)) {
        work->noise.direction = direction;
        work->noise.sums = &run->differences;
        return true;
    }
    const ProgressSpan whole = work->span;
    work->span = span_part(whole, 0.3, 0.7, 1);
    return find_noise(run, span_part(whole, 0, 0.3, 1), error);
}

static bool run_passes(TransformRun *run, Error *error)
{
    Transform *transform = run->transform;
    Context *context = transform->context;
    const TransformRequest *request = &transform->request;
    const bool stored = context->settings->stats;
    // A strip holds only the pixels that were summed.
    const bool scores_strips = run->scores.sink && !context->settings->stats_exclude.count;
    Accumulation work = {.first = request->input,
                         .others = request->others,
                         .identify = run->results.sink->wants_sums || request->others.count,
                         .all_groups = run->keeps_model,
                         .writes_matrices = run->results.sink->wants_estimates,
                         .span = request->span,
                         .consumer = {fit_and_score, run, run->reserve, run->scores.sink ? 0.6 : 0},
                         .columns = scores_strips ? &run->columns : NULL};
    if (request->kind == MODEL_MNF && !arrange_noise(run, &work, error))
        return false;
    if (!(stored ? replay_stats(transform, &work, error) : accumulate(context, &work, &run->own, error)))
        return false;
    if (run->scores.sink && !scores_finish(&run->scores, context, request->input, &transform->model, error))
        return false;
    return results_finish(&run->results, stored ? &transform->stats.sums : &run->own, error);
}

static Reserve reserve_for(const TransformRun *run, const ResultSink *result_sink)
{
    const Transform *transform = run->transform;
    TransformLoad load = {.kind = transform->request.kind,
                          .header = leading_header(transform),
                          .input = transform->request.input,
                          .stats = &transform->stats,
                          .noise_stats = &transform->noise_stats,
                          .result_sink = result_sink,
                          .output_bytes = transform->output_bytes};
    const SumsHeader *stats = &transform->stats.sums.header;
    if (transform->context->settings->stats)
        load.rescales = run->keeps_model ? stats->scaled : !headers_share_scaling(load.header, stats);
    else
        load.rescales = run->keeps_model && (load.header->scaled || header_has_scaling(load.header));
    return memory_for_transform(transform->context, &load);
}

static void count_scores(Facts *facts, const Scores *scores)
{
    facts->count = scores->scored - scores->unscored;
    facts->rejected = scores->counts.chosen - facts->count;
    facts->trimmed = 0; // those are scored too
}

static bool run_transform(TransformRun *run, ResultSink *result_sink, int64_t sink_bytes, Error *error)
{
    Transform *transform = run->transform;
    const Input *input = transform->request.input;
    model_free(&transform->model);
    run->recipe.kind = transform->request.kind;
    run->recipe.good = input ? input->selection.good : NULL;
    transform->output_bytes = memory_for_output(transform->context, input, sink_bytes);
    run->reserve = reserve_for(run, result_sink);
    if (!input && !memory_check_transform(transform->context, run->reserve, leading_header(transform), error))
        return false;
    const Components *components = run->recipe.kind == MODEL_DETECTOR ? NULL : &transform->model.components;
    run->results = results_for(transform->context, result_sink, components);
    bool ok = run_passes(run, error);
    if (input && !watch_conclude(input->watch, error))
        ok = false;
    if (ok && run->scores.sink)
        count_scores(&transform->context->facts, &run->scores);
    results_free(&run->results);
    scores_free(&run->scores);
    sums_free(&run->own);
    sums_free(&run->differences);
    arena_free(&run->arena);
    return ok;
}

bool transform_run(Transform *transform, ResultSink *result_sink, Sink *sink, Error *error)
{
    TransformRun run = {.transform = transform,
                        .scores = {.sink = sink, .denoises = transform->context->settings->denoise}};
    return run_transform(&run, result_sink, sink ? sink->bytes : 0, error);
}

bool transform_fit(Transform *transform, ResultSink *result_sink, int64_t sink_bytes, Error *error)
{
    TransformRun run = {.transform = transform, .keeps_model = true};
    return run_transform(&run, result_sink, sink_bytes, error);
}

// Takes from the cube what was taken from the first, and refuses one that the model is not for.
static bool admit_cube(const Transform *transform, Input *input, Error *error)
{
    Context *context = transform->context;
    const SumsHeader *first = leading_header(transform);
    if (!input_follow(input, first, context->settings, error))
        return false;
    if (!context->settings->stats) {
        input->selection.fill_search = (FillSearch){0}; // summing it has done that
        return !headers_difference(first, &input->header) || file_changed(input->header.origin, error);
    }
    if (strcmp(input->header.origin, first->origin) != 0)
        input_announce(input, context);
    return stored_check_input(&transform->stats, context, input, error);
}

bool transform_apply(Transform *transform, Input *input, Sink *sink, ProgressSpan span, Error *error)
{
    Context *context = transform->context;
    const Model *model = &transform->model;
    if (!admit_cube(transform, input, error))
        return false;
    Scores scores = {.sink = sink, .denoises = context->settings->denoise};
    const int64_t output_bytes = memory_for_output(context, input, sink->bytes);
    const int64_t held_bytes = transform->held_bytes - transform->output_bytes + output_bytes;
    bool ok = project(context, input, model, &scores, held_bytes, span, error) &&
              scores_finish(&scores, context, input, model, error);
    ok = watch_conclude(input->watch, error) && ok;
    count_scores(&context->facts, &scores);
    context->facts.bands = input->header.bands;
    context->facts.total_seconds = clock_seconds() - context->started;
    scores_free(&scores);
    return ok;
}

void transform_close(Transform *transform)
{
    model_free(&transform->model);
    stored_close(&transform->stats);
    stored_close(&transform->noise_stats);
}
