#include "engine/sums/columns.h"

#include "base/blas_room.h"
#include "base/parallel.h"
#include "cpu/cpu.h"

// With fewer groups for each thread than this, some threads would often be idle.
enum { LEAST_GROUPS_PER_THREAD = 4 };

// The blocks lie in the strip, so a thread's back end needs no room for one.
static const Plan ONE_GROUP = {.workers = 1, .block_pixels = 1, .groups = 1};

// What the threads of one turn share.
typedef struct {
    const Columns *columns;
    const Sums *sums;
    const Projection *projections;
    int64_t outputs;
    const bool *kept_bands; // that the projections take; NULL for all
} ColumnTurn;

bool columns_plan(Columns *columns, Context *context, const PlanRequest *request, Window window,
                  const Backend *backend, const Plan *planned, bool scores)
{
    const Layers *layers = &request->selection.layers;
    const Task *task = plan_task(request);
    if (!layers->column_width || backend->offloads || task->kind != TASK_SUM || window.lines < 1)
        return false;
    if (context->settings->trim > 0 || request->least_groups > 1 ||
        layers->groups < (int64_t)LEAST_GROUPS_PER_THREAD * request->threads)
        return false;
    // A block lists its pixels by 32-bit offsets.
    const int64_t pixels = window.lines * strip_group_samples(layers, window);
    if (pixels * task->bands > UINT32_MAX)
        return false;
    StripRequest strips = {*request, strip_of(task->bands, task->type), window,
                           .pixel_bytes = scores ? sizeof(float) : 0};
    strips.thread_bytes = backend->footprint(backend, task, &ONE_GROUP).host +
                          pixels * ((int64_t)sizeof(uint32_t) + strips.pixel_bytes);
    const Task projection = task_project(task->bands, task->type, (ProjectionShape){.rows = 1});
    if (scores)
        strips.thread_bytes += backend->footprint(backend, &projection, &ONE_GROUP).host;
    StripPlan plan;
    if (!strip_plan_make(&strips, &plan))
        return false;
    // In blocks, the cube is read once for each turn, or for each block across it.
    const int64_t turns = divide_up(layers->groups, planned->groups);
    const int64_t readings = max64(turns, divide_up(window.samples, planned->block_samples));
    const bool copies =
        turns > STRIP_FILE_READINGS && strip_file_suits(&request->selection.source->cube, task->bands, window,
                                                        plan.groups * layers->column_width);
    if (!copies && (plan.threads < planned->workers || plan.readings > 2 * readings))
        return false;
    *columns = (Columns){strips_of(context, &strips, &plan), *task, .outputs = scores};
    return true;
}

static const char *route_of(const Columns *columns)
{
    const Backend *cpu = columns->strips.context->devices.cpu;
    return cpu->route(cpu, &columns->task);
}

PlanText columns_describe(const Columns *columns)
{
    return strips_describe(&columns->strips, route_of(columns));
}

static Backend *open_backend(const Columns *columns, const Task *task, Error *error)
{
    Backend *cpu = cpu_create(columns->strips.context->settings->cpu_kernel, error);
    if (!cpu || cpu->open(cpu, task, &ONE_GROUP, error))
        return cpu;
    backend_free(cpu);
    return NULL;
}

static bool allocate(Columns *columns, Error *error)
{
    const StripRequest *strips = &columns->strips.request;
    const int64_t pixels =
        strips->window.lines * strip_group_samples(&strips->request.selection.layers, strips->window);
    Arena *arena = &columns->arena;
    columns->raster =
        arena_alloc(arena, columns->strips.plan.groups * pixels * columns->outputs, sizeof(float), error);
    columns->threads = arena_alloc(arena, columns->strips.plan.threads, sizeof *columns->threads, error);
    for (int i = 0; !error->status && i < columns->strips.plan.threads; i++)
        columns->threads[i] =
            (ColumnThread){.summing = open_backend(columns, &columns->task, error),
                           .pixels = arena_alloc(arena, pixels, sizeof(uint32_t), error),
                           .scores = arena_alloc(arena, pixels * columns->outputs, sizeof(float), error)};
    if (error->status)
        return false;
    return columns->task.arithmetic == ARITHMETIC_EXACT ||
           blas_make_room(columns->strips.plan.threads, error);
}

bool columns_open(Columns *columns, bool finds_spoilt, PixelCounts *counts, Error *error)
{
    columns->counts = counts;
    if (!strips_find_live_bands(&columns->strips, finds_spoilt, counts, error) ||
        !strips_open(&columns->strips, route_of(columns), error))
        return false;
    return allocate(columns, error);
}

void columns_close(Columns *columns)
{
    for (int i = 0; columns->threads && i < columns->strips.plan.threads; i++) {
        backend_free(columns->threads[i].summing);
        backend_free(columns->threads[i].projecting);
    }
    strips_close(&columns->strips);
    arena_free(&columns->arena);
    *columns = (Columns){0};
}

static Block block_of_group(const ColumnTurn *turn, int thread, int64_t held, Run *run)
{
    const Columns *columns = turn->columns;
    const Window window = strips_window_of(&columns->strips, turn->sums->first_group + held, 1);
    return strip_block(&columns->strips.strip, window, counts_live_bands(columns->counts),
                       columns->threads[thread].pixels, run);
}

static bool sum_group(void *user, int thread, int64_t held, Error *error)
{
    const ColumnTurn *turn = user;
    Backend *cpu = turn->columns->threads[thread].summing;
    Run run;
    const Block block = block_of_group(turn, thread, held, &run);
    if (!cpu->begin(cpu, &turn->sums->moments[held], NULL, 1, error))
        return false;
    return cpu->add(cpu, 0, &block, error) && cpu->flush(cpu, error);
}

bool columns_sum(Columns *columns, Sums *sums, ProgressSpan span, Error *error)
{
    if (sums->first_group == columns->strips.end_group) {
        if (!strips_fill_next(&columns->strips, columns->counts, span, error))
            return false;
        const Window window = columns->strips.strip.window;
        for (int64_t i = 0; i < window.lines * window.samples * columns->outputs; i++)
            columns->raster[i] = NAN;
    }
    if (!context_go_on(columns->strips.context, span.start + span.width, error))
        return false;
    if (!parallel_for(columns->strips.plan.threads, sums->held_groups, sum_group,
                      &(ColumnTurn){.columns = columns, .sums = sums}, error))
        return false;
    sums_settle(sums);
    return true;
}

static bool project_group(void *user, int thread, int64_t held, Error *error)
{
    const ColumnTurn *turn = user;
    const Columns *columns = turn->columns;
    Backend *cpu = columns->threads[thread].projecting;
    Run run;
    Block block = block_of_group(turn, thread, held, &run);
    block.scores = columns->threads[thread].scores;
    block.score_steps = (ScoreSteps){turn->outputs, 1};
    if (turn->kept_bands)
        strip_keep_bands(&columns->strips.strip, &block, turn->kept_bands);
    if (!cpu->begin(cpu, NULL, &turn->projections[held], 1, error) || !cpu->add(cpu, 0, &block, error))
        return false;
    strip_place_scores(&columns->strips.strip, &block, turn->outputs, columns->raster);
    return true;
}

bool columns_project(Columns *columns, const Sums *sums, const Task *task, const SumsHeader *model,
                     const Projection *projections, Sink *sink, Error *error)
{
    for (int i = 0; !error->status && i < columns->strips.plan.threads; i++)
        if (!columns->threads[i].projecting)
            columns->threads[i].projecting = open_backend(columns, task, error);
    if (error->status || !blas_make_room(columns->strips.plan.threads, error))
        return false;
    bool kept[MAX_BANDS];
    for (int64_t band = 0; band < sums->header.bands; band++)
        kept[band] = header_find_band(model, sums->header.source_bands[band]) >= 0;
    ColumnTurn turn = {columns, sums, projections, task_outputs(task),
                       task->bands < sums->header.bands ? kept : NULL};
    if (!parallel_for(columns->strips.plan.threads, sums->held_groups, project_group, &turn, error))
        return false;
    const bool strip_is_done = sums->first_group + sums->held_groups == columns->strips.end_group;
    return !strip_is_done || sink->write(sink, columns->strips.strip.window, columns->raster, error);
}
