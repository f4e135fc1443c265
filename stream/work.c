#include "stream/work.h"

static int64_t best_pixels(const Backend *backend, const Task *task)
{
    (void)backend;
    return 512 * KIB / (task->bands * type_bytes(task->type)); // such a block stays in a core's own cache
}

static Footprint footprint(const Backend *backend, const Task *task, const Plan *plan)
{
    (void)backend;
    return (Footprint){.host = plan->workers * buffer_layout(task, plan->block_pixels).end};
}

Backend reading_only = {.name = "cpu", .best_pixels = best_pixels, .footprint = footprint};
