#include "stream/summing.h"

static bool begin(Work *work, WorkStart start, Error *error)
{
    Summing *summing = (Summing *)work;
    const bool exact = work->task.arithmetic == ARITHMETIC_EXACT;
    summing->groups = start.groups;
    summing->added = summing->rescales
                         ? moments_create(start.groups, work->task.bands, exact, &summing->arena, error)
                         : summing->totals;
    return summing->added && work->backend->begin(work->backend, summing->added, NULL, start.groups, error);
}

static bool take(Work *work, int worker, const Block *block, const int32_t *groups, Error *error)
{
    (void)groups;
    return !block->pixel_count || work->backend->add(work->backend, worker, block, error);
}

static bool flush(Work *work, Error *error)
{
    const Summing *summing = (const Summing *)work;
    if (!work->backend->flush(work->backend, error))
        return false;
    if (!summing->rescales)
        return true;
    Scaling scaling = summing->scaling;
    if (work->task.kind == TASK_SUM_DIFFERENCES)
        scaling.offsets = NULL; // an offset cancels in a difference
    for (int64_t group = 0; group < summing->groups; group++) {
        Moments *stored = &summing->added[group];
        moments_rescale(stored, &scaling);
        moments_merge(&summing->totals[group], stored);
        moments_clear(stored);
        stored->exact = work->task.arithmetic == ARITHMETIC_EXACT;
    }
    return work->backend->begin(work->backend, summing->added, NULL, summing->groups, error);
}

static void end(Work *work)
{
    arena_free(&((Summing *)work)->arena);
}

Summing summing_of(Task task, Moments *totals, PixelCounts *counts)
{
    const Work work = {
        "summing",      task,         .counts = counts, .keeps_order = task.arithmetic != ARITHMETIC_EXACT,
        .begin = begin, .take = take, .flush = flush,   .end = end};
    return (Summing){work, .totals = totals};
}
