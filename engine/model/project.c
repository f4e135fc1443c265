#include "engine/model/project.h"

#include "core/coverage.h"
#include "core/memory_source.h"
#include "engine/input/fill.h"
#include "engine/model/best.h"
#include "engine/model/denoise.h"
#include "engine/model/labelling.h"
#include "engine/model/local_rx.h"
#include "engine/model/wild.h"
#include "engine/pass/pass.h"

#include <inttypes.h>
#include <string.h>

// With fewer bands or pixels, making a split (cpu/split.h) takes longer than it saves.
enum { LEAST_SPLIT_BANDS = 96, LEAST_SPLIT_PIXELS = 16384 };

static bool scores_layout(const Input *input, const Model *model, int64_t outputs, bool best,
                          RasterLayout *layout, Arena *arena, Error *error)
{
    const char *label = model->kind->label;
    outputs = best ? BEST_OUTPUTS : outputs;
    const char **names = arena_alloc(arena, outputs, sizeof *names, error);
    const Targets *targets = &model->targets;
    for (int64_t i = 0; names && i < outputs; i++)
        if (best)
            names[i] = i ? label : "target";
        else if (targets->count > 1 && *targets->names[i])
            names[i] = targets->names[i];
        else
            names[i] = model_has_components(model->kind) || targets->count > 1
                           ? arena_format(arena, error, "%s %" PRId64, label, i + 1)
                           : label;
    *layout = (RasterLayout){.window = input->selection.bounds,
                             .bands = outputs,
                             .shown_band = best,
                             .band_names = names,
                             .description = arena_format(arena, error, OWN_DESCRIPTION "%s scores of %s",
                                                         label, input->header.origin)};
    return !error->status;
}

static bool labels_layout(const Input *input, const Model *model, RasterLayout *layout, Arena *arena,
                          Error *error)
{
    static const char *const names[] = {"class"};
    const SumsHeader *classes = &model->summed;
    *layout = (RasterLayout){.window = input->selection.bounds,
                             .bands = 1,
                             .band_names = names,
                             .description = arena_format(arena, error, OWN_DESCRIPTION "%s classes of %s",
                                                         model->kind->label, input->header.origin),
                             .legend = {classes->ids[classes->groups - 1], classes->names}};
    return !error->status;
}

// The scores depend on these, and nothing else in a raster shows them.
static bool record_background(const Settings *settings, RasterLayout *layout, Arena *arena, Error *error)
{
    if (settings->window.outer)
        layout->description =
            arena_format(arena, error, "%s; window %" PRId64 ",%" PRId64 ", local %s", layout->description,
                         settings->window.inner, settings->window.outer,
                         settings->local == LOCAL_MEAN ? "mean" : "covariance");
    if (layout->description && settings->trim > 0)
        layout->description = arena_format(arena, error, "%s; trim %g", layout->description, settings->trim);
    return layout->description;
}

// A model that was fitted to other pixels may use bands that are bad in this cube.
static bool check_bad_bands(const Input *input, const Model *model, Error *error)
{
    bool bad[MAX_BANDS], any = false;
    for (int64_t band = 0; band < model->header.bands; band++) {
        bad[band] = input->selection.good && !input->selection.good[model->header.source_bands[band]];
        any |= bad[band];
    }
    if (!any)
        return input_check_bad_band_list(input, error);
    char list[400];
    format_bands(&model->header, bad, true, list, sizeof list);
    return FAIL(
        error, STATUS_FILE,
        "%s: marks bands ⟨%s⟩ bad, but the model uses them; fit it without them, or give ⟦--bands all⟧",
        input->header.origin, list);
}

static bool begin_scores(Scores *scores, const Settings *settings, const Model *model, int64_t outputs,
                         Error *error)
{
    const Input *input = scores->input;
    if (scores->counts.bands)
        return true;
    if (settings->denoise && !memory_source_refuse(&input->source->cube, "denoising", error))
        return false;
    if (settings->best && !model->targets.count)
        return FAIL(error, STATUS_OPTIONS, "⟦--best⟧ is for a detector of targets");
    if (!check_bad_bands(input, model, error) ||
        (settings->denoise && !wild_check_bands(model, input->header.origin, error)))
        return false;
    Arena *arena = &scores->arena;
    RasterLayout layout;
    if (model_classifies(model->kind))
        labels_layout(input, model, &layout, arena, error);
    else if (settings->denoise)
        denoise_layout(input, model, &layout, arena, error);
    else
        scores_layout(input, model, outputs, settings->best, &layout, arena, error);
    if (error->status || !record_background(settings, &layout, arena, error))
        return false;
    if (!counts_init(&scores->counts, model->header.bands, arena, error))
        return false;
    // A pixel needs every band of the model, even one that is dead in this cube.
    memset(scores->counts.live, true, (size_t)model->header.bands);
    const bool waits = scores->in_turns && model->header.grouping == GROUPING_CLASSES;
    if (waits && !overlay_open(&scores->waiting, layout.window, scores->sink, error))
        return false;
    return scores->sink->begin(scores->sink, &layout, error);
}

int64_t project_bytes(const Settings *settings, const Input *input)
{
    return local_rx_bytes(settings, input) + (input && settings->denoise ? denoise_bytes(input) : 0) +
           (input ? labelling_bytes(settings, input->header.bands) : 0);
}

static Task task_for(const Settings *settings, const Model *model, const Scores *scores)
{
    const SampleType type = scores->input->source->cube.type;
    if (model->kind->id == MODEL_LOCAL_RX)
        return task_local_rx(model->header.bands, type, model->shape.rows, model->local);
    ProjectionShape shape = model->shape;
    // Pictures alone need only the first few components.
    if (model_has_components(model->kind) && !settings->denoise && scores->sink->most_bands)
        shape.rows = min64(shape.rows, scores->sink->most_bands);
    Task task = task_project(model->header.bands, type, shape);
    const Window bounds = scores->input->selection.bounds;
    task.may_split = shape.form == WEIGHTS_TRIANGULAR && model->header.grouping == GROUPING_NONE &&
                     task.bands >= LEAST_SPLIT_BANDS && bounds.lines * bounds.samples >= LEAST_SPLIT_PIXELS;
    return task;
}

static bool run_scoring(Context *context, const Model *model, Scores *scores, Scoring *scoring, Pass pass,
                        Error *error)
{
    Selection *selection = &pass.request.selection;
    selection->bands = model->header.source_bands;
    selection->layers.scoring = true;
    // The training's labels are the last layer, and a classifier labels the other pixels too.
    selection->layers.count -=
        model_classifies(model->kind) && layers_have(&selection->layers, LAYER_CLASSES);
    selection->layers.local = scoring->work.task.kind == TASK_LOCAL_RX;
    selection->layers.ids = model->header.ids;
    selection->layers.groups = pass.request.least_groups = model->header.groups;
    pass.request.works = works_of(&scoring->work);
    pass.window = selection->bounds;
    pass.left = work_in(&pass.request);
    if (!pass_prepare(context, &pass, error) || !pass_run(context, &pass, error))
        return false;
    local_rx_warn(&context->log, &scoring->work.task, scores->input->header.origin, scoring->unscored);
    scores->scored += scoring->scored;
    scores->unscored += scoring->unscored;
    scores->waiting.has_scores = true;
    return true;
}

bool project(Context *context, const Model *model, Scores *scores, int64_t held_bytes, ProgressSpan span,
             Error *error)
{
    const Settings *settings = context->settings;
    const Input *input = scores->input;
    const Task task = task_for(settings, model, scores);
    if (task.kind == TASK_LOCAL_RX && !local_rx_check(&task, input, error))
        return false;
    if (!begin_scores(scores, settings, model, task_outputs(&task), error))
        return false;
    Arena arena = {0};
    const Projection *projections = model_projections_for(model, &input->source->cube, &arena, error);
    Sink *sink = scores->waiting.scores ? &scores->waiting.sink : scores->sink;
    Denoising work = {.scoring = scoring_of(task, projections, &scores->counts, sink)};
    work.scoring.limits =
        wild_score_limits(model, task_outputs(&task), &work.scoring.limit_count, &arena, error);
    work.scoring.path = input->header.origin;
    if (settings->best)
        best_init(&work.scoring, model);
    if (model_classifies(model->kind))
        labelling_init(&work.scoring, model);
    const Pass pass = {{input->selection, .reserve.fixed = held_bytes}, .span = span};
    const bool ok = !error->status &&
                    (!settings->denoise || denoising_init(&work, input, model, &arena, error)) &&
                    run_scoring(context, model, scores, &work.scoring, pass, error);
    arena_free(&arena);
    return ok;
}

bool project_strip(const Context *context, const Model *model, Scores *scores, Columns *columns,
                   const Sums *sums, Error *error)
{
    const Task task = task_for(context->settings, model, scores);
    if (!begin_scores(scores, context->settings, model, task_outputs(&task), error))
        return false;
    scores->counts.chosen = columns->counts->chosen;
    for (int64_t held = 0; held < sums->held_groups; held++)
        scores->scored += moments_count(&sums->moments[held]);
    return columns_project(columns, sums, &task, &model->header, model->projections, scores->sink, error);
}

static bool refuse_empty(const PixelCounts *counts, const char *path, const Model *model, Error *error)
{
    bool dead[MAX_BANDS];
    for (int64_t band = 0; band < counts->bands; band++)
        dead[band] = counts->seen && counts->invalid[band] == counts->seen;
    char list[400];
    format_bands(&model->header, dead, true, list, sizeof list);
    return FAIL(error, STATUS_FILE, "%s: has no pixel that is valid in every band of the statistics%s⟨%s⟩",
                path, *list ? "; make them without its dead bands, " : "", list);
}

bool scores_finish(const Scores *scores, const Model *model, Error *error)
{
    const Input *input = scores->input;
    // An array may be a tile of a larger image, and lie wholly outside the swath.
    if (!scores->scored && input->source->cube.file_count)
        return refuse_empty(&scores->counts, input->header.origin, model, error);
    if (scores->scored && scores->unscored == scores->scored && input->source->cube.file_count)
        return FAIL(error, STATUS_FILE,
                    "%s: every window is singular or has too few valid pixels; widen ⟦--window⟧, or use ⟦-k⟧ "
                    "or ⟦--shrinkage⟧",
                    input->header.origin);
    if (!fill_check(&input->selection, &scores->counts, error))
        return false;
    if (scores->waiting.scores && !overlay_pass_on(&scores->waiting, scores->sink, error))
        return false;
    return !scores->sink->finish || scores->sink->finish(scores->sink, error);
}

void scores_count(const Scores *scores, Facts *facts)
{
    facts->count = scores->scored - scores->unscored;
    facts->rejected = scores->counts.chosen - facts->count;
    facts->trimmed = 0; // those are scored too
}

void scores_free(Scores *scores)
{
    overlay_close(&scores->waiting);
    arena_free(&scores->arena);
}
