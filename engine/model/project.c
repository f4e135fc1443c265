#include "engine/model/project.h"

#include "core/coverage.h"
#include "engine/input/fill.h"
#include "engine/model/denoise.h"
#include "engine/model/local_rx.h"
#include "engine/pass/pass.h"

#include <inttypes.h>
#include <string.h>

static bool scores_layout(const Input *input, const Model *model, int64_t outputs, RasterLayout *layout,
                          Arena *arena, Error *error)
{
    const char **names = arena_alloc(arena, outputs, sizeof *names, error);
    for (int64_t i = 0; names && i < outputs; i++)
        names[i] = model->kind == MODEL_DETECTOR
                       ? model->name
                       : arena_format(arena, error, "%s %" PRId64, model->name, i + 1);
    *layout = (RasterLayout){.window = input->selection.bounds,
                             .bands = outputs,
                             .band_names = names,
                             .description = arena_format(arena, error, OWN_DESCRIPTION "%s scores of %s",
                                                         model->name, input->header.origin)};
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
    return FAIL(error, STATUS_FILE,
                "%s: marks bands %s bad, but the model uses them; fit it without them, or give --bands all",
                input->header.origin, list);
}

static bool begin_scores(Scores *scores, const Settings *settings, const Input *input, const Model *model,
                         int64_t outputs, Error *error)
{
    if (input->header.cube_bands != model->header.cube_bands)
        return FAIL(error, STATUS_FILE, "%s: has %" PRId64 " bands, and the model is for cubes of %" PRId64,
                    input->header.origin, input->header.cube_bands, model->header.cube_bands);
    if (!check_bad_bands(input, model, error))
        return false;
    Arena *arena = &scores->arena;
    RasterLayout layout;
    const bool laid_out = scores->denoises ? denoise_layout(input, model, &layout, arena, error)
                                           : scores_layout(input, model, outputs, &layout, arena, error);
    if (!laid_out || !record_background(settings, &layout, arena, error))
        return false;
    if (!counts_init(&scores->counts, model->header.bands, arena, error))
        return false;
    // A pixel needs every band of the model, even one that is dead in this cube.
    memset(scores->counts.live, true, (size_t)model->header.bands);
    const bool waits = scores->denoises || (scores->in_turns && model->header.grouping == GROUPING_CLASSES);
    if (waits && !overlay_open(&scores->waiting, layout.window, outputs, scores->sink, error))
        return false;
    return scores->sink->begin(scores->sink, &layout, error);
}

// Pictures alone need only the first few components.
static int64_t rows_wanted(const Model *model, const Scores *scores)
{
    const int64_t most = scores->sink->most_bands;
    return most && model->kind != MODEL_DETECTOR && !scores->denoises ? min64(most, model->rows)
                                                                      : model->rows;
}

bool project(Context *context, const Input *input, const Model *model, Scores *scores, int64_t held_bytes,
             ProgressSpan span, Error *error)
{
    const SumsHeader *header = &model->header;
    const Cube *cube = &input->source->cube;
    const bool local = model->local.windows.outer;
    const Task task = local
                          ? task_local_rx(header->bands, cube->type, model->rows, model->local)
                          : task_project(header->bands, cube->type, rows_wanted(model, scores), model->score);
    if (local && !local_rx_check(&task, input, error))
        return false;
    if (!scores->counts.bands &&
        !begin_scores(scores, context->settings, input, model, task_outputs(&task), error))
        return false;
    Selection selection = input->selection;
    selection.bands = header->source_bands;
    selection.layers.scoring = true;
    selection.layers.local = local;
    selection.layers.ids = header->ids;
    selection.layers.groups = header->groups;
    Arena scratch = {0};
    Pass pass = {.request = {selection, task, .least_groups = header->groups, .reserve.fixed = held_bytes},
                 .window = selection.bounds,
                 .span = scores->denoises ? span_part(span, 0, 1, 3) : span,
                 .counts = &scores->counts,
                 .projections = model_projections_for(model, cube, &scratch, error),
                 .sink = scores->waiting.scores ? &scores->waiting.sink : scores->sink};
    pass.left = work_in(&pass.request);
    const bool ok =
        pass.projections && pass_prepare(context, &pass, error) && pass_run(context, &pass, error);
    if (ok)
        local_rx_warn(&context->log, &task, input->header.origin, pass.unscored);
    scores->scored += pass.pixels;
    scores->unscored += pass.unscored;
    scores->waiting.has_scores = true;
    scores->denoising = span_part(span, 1, 2, 3);
    arena_free(&scratch);
    return ok;
}

bool project_strip(const Context *context, Columns *columns, const Input *input, const Sums *sums,
                   const Model *model, Scores *scores, Error *error)
{
    const Task task = task_project(model->header.bands, input->source->cube.type, model->rows, model->score);
    if (!scores->counts.bands &&
        !begin_scores(scores, context->settings, input, model, task_outputs(&task), error))
        return false;
    scores->counts.chosen = columns->counts->chosen;
    return columns_project(columns, sums, &task, model, scores->sink, &scores->scored, error);
}

static bool refuse_empty(const PixelCounts *counts, const char *path, const Model *model, Error *error)
{
    bool dead[MAX_BANDS];
    for (int64_t band = 0; band < counts->bands; band++)
        dead[band] = counts->seen && counts->invalid[band] == counts->seen;
    char list[400];
    format_bands(&model->header, dead, true, list, sizeof list);
    return FAIL(error, STATUS_FILE, "%s: has no pixel that is valid in every band of the statistics%s%s",
                path, *list ? "; make them without its dead bands, " : "", list);
}

static bool release_waiting(const Scores *scores, Context *context, const Input *input, const Model *model,
                            Error *error)
{
    if (scores->denoises)
        return denoise(context, input, model, scores->waiting.scores, scores->sink, scores->denoising, error);
    return overlay_pass_on(&scores->waiting, scores->sink, error);
}

bool scores_finish(const Scores *scores, Context *context, const Input *input, const Model *model,
                   Error *error)
{
    if (!scores->scored)
        return refuse_empty(&scores->counts, input->header.origin, model, error);
    if (!fill_check(&input->selection, &scores->counts, error))
        return false;
    if (scores->waiting.scores && !release_waiting(scores, context, input, model, error))
        return false;
    return !scores->sink->finish || scores->sink->finish(scores->sink, error);
}

void scores_free(Scores *scores)
{
    overlay_close(&scores->waiting);
    arena_free(&scores->arena);
}
