// `hsicov pca`, `mnf`, `detect` and `classify`: a model for each cube, or with --pool one for all.
#include "engine/transform.h"
#include "app/commands.h"
#include "app/scoring.h"

static bool check_formats(const Invocation *invocation, Error *error)
{
    const Paths outputs = invocation->options.outputs;
    const bool has_loadings = invocation->command == COMMAND_PCA || invocation->command == COMMAND_MNF;
    for (int64_t i = 0; i < outputs.count; i++) {
        const Format format = format_of(outputs.items[i]);
        if (format == FORMAT_UNKNOWN || format == FORMAT_NPY || (format == FORMAT_CSV && !has_loadings))
            return FAIL(error, STATUS_OPTIONS,
                        "%s: this command writes a raster (.img or .tif), %sor its statistics (.json, .hcs, "
                        ".html or .png)",
                        outputs.items[i], has_loadings ? "its loadings (.csv), " : "");
        if (format == FORMAT_PNG)
            log_say(&invocation->context.log, LEVEL_NOTICE,
                    "%s: is the heat map of the bands' correlation; --preview FILE.png shows the scores",
                    outputs.items[i]);
    }
    return true;
}

static bool fit_and_score(Item *item, ResultFiles *statistics, RasterFiles *rasters, Error *error)
{
    Sink *scores = raster_files_wanted(rasters) ? &rasters->sink : NULL;
    if (!transform_run(item->transform, &statistics->sink, scores, error))
        return false;
    return raster_files_publish(rasters, error) && result_files_publish(statistics, error);
}

// The first cube's rasters only tell how much memory to leave for them.
static bool fit(Item *item, ResultFiles *statistics, RasterFiles *rasters, Error *error)
{
    return transform_fit(item->transform, &statistics->sink, rasters->sink.bytes, error) &&
           result_files_publish(statistics, error);
}

static bool score(Item *item, ResultFiles *statistics, RasterFiles *rasters, Error *error)
{
    (void)statistics;
    return transform_apply(item->transform, &item->input, &rasters->sink, item->span, error) &&
           raster_files_publish(rasters, error);
}

static bool score_item(Item *item, Error *error)
{
    return scoring_attempt(item, score, error);
}

// A pool is fitted first, and then its cubes are scored as a batch.
static bool fit_and_apply(Item *item, Error *error)
{
    if (!item->others.count || !outputs_have_scores(&item->invocation->options))
        return scoring_attempt(item, fit_and_score, error);
    return scoring_attempt(item, fit, error) &&
           batch_run(item->invocation, score_item, item->transform, error);
}

static bool run_item(Item *item, Error *error)
{
    Invocation *invocation = item->invocation;
    const TransformRequest request = {.kind =
                                          command_model(invocation->command, invocation->context.settings),
                                      .input = item->input.source ? &item->input : NULL,
                                      .others = item->others,
                                      .noise_chosen = options_given(&invocation->options, "noise"),
                                      .span = item->span};
    Transform transform;
    item->transform = &transform;
    const bool ok =
        transform_open(&transform, &invocation->context, request, error) && fit_and_apply(item, error);
    item->transform = NULL;
    transform_close(&transform);
    return ok;
}

bool run_transform(Invocation *invocation, Error *error)
{
    const bool pooled = invocation->options.pool;
    if (!check_formats(invocation, error))
        return false;
    if (!outputs_claim(invocation, pooled ? OUTPUTS_RASTERS_EACH : OUTPUTS_EACH, error))
        return false;
    return pooled ? batch_run_single(invocation, run_item, error)
                  : scoring_run_each(invocation, run_item, error);
}
