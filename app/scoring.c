#include "app/scoring.h"

typedef struct {
    Item *item;
    ScoringWork *work;
    Paths rasters, statistics;
    const char *report; // the first among the statistics, or NULL
} ScoringAttempt;

// Sorts the outputs into rasters and statistics, and finds now the rasters that could not be written in the
// end.
static bool sort_outputs(ScoringAttempt *scoring, Arena *arena, Error *error)
{
    const Outputs outputs = scoring->item->outputs;
    for (int64_t i = 0; i < outputs.paths.count; i++) {
        const char *path = outputs.paths.items[i];
        const bool raster = names_raster(path);
        if (raster && !check_writable(path, error))
            return false;
        // The lists of plumes are for that command itself to write.
        const bool is_list = scoring->item->invocation->command == COMMAND_PLUME && names_plume_list(path);
        if (is_list || (!raster && scoring->item->scores_only))
            continue;
        if (!paths_add(raster ? &scoring->rasters : &scoring->statistics, path, arena, error))
            return false;
        if (!scoring->report && format_of(path) == FORMAT_HTML)
            scoring->report = path;
    }
    return !outputs.preview || check_writable(outputs.preview, error);
}

static ShownScores shown_scores(const Invocation *invocation)
{
    if (invocation->command == COMMAND_DETECT || invocation->command == COMMAND_PLUME)
        return SHOWN_DETECTION;
    if (invocation->command == COMMAND_CLASSIFY)
        return SHOWN_CLASSES;
    return invocation->options.settings.denoise ? SHOWN_SPECTRA : SHOWN_COMPONENTS;
}

static PictureRequest pictures_of(const Item *item, const char *report)
{
    if (!item->input.source)
        return (PictureRequest){0};
    // A pool has one report for all its cubes, so it shows the scores of none.
    return (PictureRequest){.preview = item->outputs.preview,
                            .report = item->others.count ? NULL : report,
                            .shown = shown_scores(item->invocation),
                            .cube = item->input.header.origin,
                            .window = item->input.selection.bounds};
}

static bool attempt(void *user, Error *error)
{
    const ScoringAttempt *scoring = user;
    Item *item = scoring->item;
    const Invocation *invocation = item->invocation;
    const Context *context = &invocation->context;
    ResultFiles statistics = result_files(scoring->statistics);
    RasterFiles rasters =
        raster_files(scoring->rasters, item->input.source, context->settings, &context->log);
    statistics.writing = rasters.writing = invocation->options.writing;
    rasters.pictures.request = pictures_of(item, scoring->report);
    rasters.table_has_other_use = context->settings->filter == GAS_SURVEY;
    statistics.scores = &rasters.pictures.for_report;
    bool ok = raster_files_open(&rasters, error);
    ok = ok && result_files_open(&statistics, &invocation->printer, error);
    ok = ok && scoring->work(item, &statistics, &rasters, error);
    if (ok)
        summarise_result(context, item->summary);
    result_files_close(&statistics);
    raster_files_close(&rasters);
    return ok;
}

bool scoring_attempt(Item *item, ScoringWork *work, Error *error)
{
    ScoringAttempt scoring = {.item = item, .work = work};
    Arena arena = {0};
    bool ok = sort_outputs(&scoring, &arena, error);
    ok = ok && context_attempt(&item->invocation->context, attempt, &scoring, error);
    arena_free(&arena);
    return ok;
}

bool scoring_run_each(Invocation *invocation, ItemRunner *run, Error *error)
{
    const Options *options = &invocation->options;
    const bool sharded = options->settings.shard.count > 1;
    // A list or a pattern may happen to name one cube, which only the first shard must take.
    const bool named = options->inputs.count && (options->list || outputs_have_pattern(options));
    if (options->inputs.count > 1 || (sharded && named))
        return batch_run(invocation, run, NULL, error);
    if (sharded)
        return FAIL(error, STATUS_OPTIONS,
                    "--shard gives this command every Nth cube of a batch, and cannot split one cube; name "
                    "several, with {name} in the output");
    return batch_run_single(invocation, run, error);
}
