#include "engine/model/local_rx.h"

#include "cpu/cpu.h"
#include "stream/scoring.h"

#include <inttypes.h>

static int64_t pixels_in_smallest_block(const Task *task, Window bounds)
{
    const int64_t halo = task->local.windows.outer - 1;
    return (min64(task->tile, bounds.lines) + halo) * (min64(task->tile, bounds.samples) + halo);
}

bool local_rx_check(const Task *task, const Input *input, Error *error)
{
    const char *path = input->header.origin;
    const Window bounds = input->selection.bounds;
    const int64_t inner = task->local.windows.inner, outer = task->local.windows.outer;
    if (outer > bounds.lines || outer > bounds.samples)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: the outer ⟦--window⟧ of %" PRId64 " does not fit in %" PRId64 " lines x %" PRId64
                    " samples",
                    path, outer, bounds.lines, bounds.samples);
    const int64_t ring = outer * outer - inner * inner;
    if (ring < local_rx_fewest_pixels(&task->local, task->shape.rows))
        return FAIL(error, STATUS_OPTIONS,
                    "%s: ⟦--window %" PRId64 ",%" PRId64 "⟧ has %" PRId64
                    " pixels, too few for the covariance of %" PRId64
                    " bands; widen it, or use ⟦-k⟧ or ⟦--local mean⟧",
                    path, inner, outer, ring, task->shape.rows);
    // A block lists its pixels by 32-bit offsets.
    if (pixels_in_smallest_block(task, bounds) * task->bands > INT32_MAX)
        return FAIL(error, STATUS_OPTIONS, "%s: ⟦--window⟧ is too wide for %" PRId64 " bands", path,
                    task->bands);
    return true;
}

int64_t local_rx_bytes(const Settings *settings, const Input *input)
{
    // Without a back end the run fails anyway, and says why.
    Backend *cpu = settings->window.outer && input ? cpu_create(settings->cpu_kernel, &(Error){0}) : NULL;
    if (!cpu)
        return 0;
    const int64_t bands = input->header.bands;
    const int64_t axes = settings->components ? min64(settings->components, bands) : bands;
    const Task task = task_local_rx(bands, input->source->cube.type, axes, local_rx_of(settings));
    const Plan least = {
        .workers = 1, .block_pixels = pixels_in_smallest_block(&task, input->selection.bounds), .groups = 1};
    Scoring scoring = scoring_of(task, NULL, NULL, NULL);
    const int64_t bytes = cpu->footprint(cpu, &task, &least).host +
                          stream_bytes(&input->selection, works_of(&scoring.work), &least);
    backend_free(cpu);
    return bytes;
}

void local_rx_warn(const Log *log, const Task *task, const char *path, int64_t unscored)
{
    if (!unscored)
        return;
    const bool mean = task->local.statistic == LOCAL_MEAN;
    log_say(log, LEVEL_WARNING, "%s: %" PRId64 " pixel%s NaN, for a window with %s", path, unscored,
            unscored > 1 ? "s are" : " is",
            mean ? "no valid pixel; widen ⟦--window⟧"
                 : "too few valid pixels or a singular covariance; widen ⟦--window⟧, or use ⟦-k⟧ or ⟦--local "
                   "mean⟧");
}
