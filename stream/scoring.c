#include "stream/scoring.h"

#include <inttypes.h>

bool scoring_begin(Work *work, WorkStart start, Error *error)
{
    Scoring *scoring = (Scoring *)work;
    scoring->raster_floats =
        start.plan->block_pixels * max64(scoring->least_planes, task_outputs(&work->task));
    scoring->rasters =
        arena_reserve(&scoring->arena, start.plan->workers * scoring->raster_floats, sizeof(float), error);
    if (!scoring->rasters || !stripes_init(&scoring->stripes, scoring->sink, start.plan, start.grid,
                                           work->outputs, &scoring->arena, error))
        return false;
    return work->backend->begin(work->backend, NULL, scoring->projections, start.groups, error);
}

// A projection has no halo, so its pixels lie in block->window.
static void place_scores(const Block *block, int64_t outputs, float *raster)
{
    const int64_t area = block->window.lines * block->window.samples;
    const ScoreSteps steps = block->score_steps;
    for (int64_t i = 0; i < block->pixel_count; i++) {
        float *pixel = raster + block_position(block, i);
        for (int64_t output = 0; output < outputs; output++)
            pixel[output * area] = block->scores[i * steps.pixel + output * steps.output];
    }
}

// The list of local RX takes in the halo, which has no scores and belongs to other blocks.
static void place_local_scores(Scoring *scoring, const Block *block, float *raster)
{
    const Window window = block->window, read = block->read;
    int64_t scored = 0, unscored = 0;
    for (int64_t i = 0; i < block->pixel_count; i++) {
        const int64_t position = block_position(block, i);
        const int64_t line = read.line + position / read.samples,
                      sample = read.sample + position % read.samples;
        if (!window_holds(window, line, sample))
            continue;
        raster[(line - window.line) * window.samples + sample - window.sample] = block->scores[i];
        scored++;
        unscored += isnan(block->scores[i]) != 0;
    }
    scoring->scored += scored;
    scoring->unscored += unscored;
}

static bool check_limits(const Scoring *scoring, Window window, const float *raster, Error *error)
{
    const int64_t area = window.lines * window.samples;
    for (int64_t i = 0; i < scoring->limit_count * area; i++)
        if (fabsf(raster[i]) > scoring->limits[i / area])
            return FAIL(error, STATUS_FILE,
                        "%s: the pixel at line ⟨%" PRId64 "⟩, sample ⟨%" PRId64
                        "⟩ lies %.0e from the mean, which drowns the other components; leave it out with "
                        "⟦--valid-min⟧ and ⟦--valid-max⟧",
                        scoring->path, window.line + i % area / window.samples + 1,
                        window.sample + i % window.samples + 1, fabsf(raster[i]));
    return true;
}

static bool take(Work *work, int worker, const Block *listed, const int32_t *groups, Error *error)
{
    Scoring *scoring = (Scoring *)work;
    const Window window = listed->window;
    const int64_t area = window.lines * window.samples, outputs = task_outputs(&work->task);
    const bool local = work->task.kind == TASK_LOCAL_RX;
    float *raster = scoring->rasters + worker * scoring->raster_floats;
    // Where the list is the whole window in its order, the CPU writes straight into the raster.
    const bool in_place =
        !local && !work->backend->offloads && listed->pixel_count == area && listed->run_count == 1;
    Block block = *listed;
    block.scores = in_place ? raster : block.scores;
    block.score_steps = in_place ? (ScoreSteps){1, area} : (ScoreSteps){outputs, 1};
    const bool stays = scoring->sink && scoring->sink->on_card.array && scoring->emit == scoring_write;
    if (stays) {
        const CardWindow whole = scoring->sink->on_card;
        block.raster =
            (CardWindow){whole.array, .window = {window.line - whole.window.line, window.lines,
                                                 window.sample - whole.window.sample, window.samples}};
        block.fetches_scores = scoring->limit_count;
    }
    if ((block.pixel_count || stays) && !work->backend->add(work->backend, worker, &block, error))
        return false;
    scoring->scored += local ? 0 : block.pixel_count;
    if (stays && !block.fetches_scores)
        return true;
    for (int64_t i = 0; !in_place && i < outputs * area; i++)
        raster[i] = NAN;
    if (local)
        place_local_scores(scoring, &block, raster);
    else if (!in_place)
        place_scores(&block, outputs, raster);
    return check_limits(scoring, window, raster, error) &&
           (stays || scoring->emit(scoring, worker, window, raster, groups, error));
}

bool scoring_write(Scoring *scoring, int worker, Window window, const float *scores, const int32_t *groups,
                   Error *error)
{
    (void)worker;
    (void)groups;
    return stripes_write(&scoring->stripes, window, scores, error);
}

static bool flush(Work *work, Error *error)
{
    return work->backend->flush(work->backend, error);
}

void scoring_end(Work *work)
{
    arena_free(&((Scoring *)work)->arena);
}

Scoring scoring_of(Task task, const Projection *projections, PixelCounts *counts, Sink *sink)
{
    const Work work = {task.kind == TASK_LOCAL_RX ? "local RX" : "projecting",
                       task,
                       .counts = counts,
                       .pixel_bytes = task_outputs(&task) * (int64_t)sizeof(float),
                       .outputs = task_outputs(&task),
                       .begin = scoring_begin,
                       .take = take,
                       .flush = flush,
                       .end = scoring_end};
    return (Scoring){work, projections, sink, .emit = scoring_write};
}
