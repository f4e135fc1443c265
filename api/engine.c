#include "api/engine.h"

#include "api/job.h"
#include "api/machine.h"
#include "core/clock.h"
#include "cpu/cpu.h"

#include <inttypes.h>

enum { MOST_RETREATS = 14 };

static bool same_task(const Task *a, const Task *b)
{
    return a->bands == b->bands && a->type == b->type && a->arithmetic == b->arithmetic &&
           a->differences == b->differences && a->rows == b->rows && a->score == b->score;
}

static bool uses_fp64(const Job *job, const Task *task)
{
    return task->rows || task->arithmetic == ARITHMETIC_DOUBLE ||
           (task->arithmetic == ARITHMETIC_EXACT && job->options->gpu_route == ROUTE_CHOICE_FP64);
}

static bool gpu_finishes_first(const Job *job, const Demand *demand, Outlook outlook)
{
    const Engine *engine = &job->engine;
    const Contest contest = {.cpu = engine->cpu,
                             .cores = (int)min64(demand->threads, engine->cores),
                             .pace = outlook.movable && same_task(&engine->task, &demand->task) ? engine->pace
                                                                                                : (Pace){0},
                             .gpu = !engine->gpu                  ? GPU_OFF
                                    : engine->open == engine->gpu ? GPU_OPEN
                                                                  : GPU_STARTED,
                             .slow_gpu = engine->slow_fp64 && uses_fp64(job, &demand->task)};
    return forecast_favours_gpu(&contest, demand, outlook);
}

// Takes over what the starter has made, and leaves it ready to begin again.
static bool adopt_gpu(Engine *engine, Error *error)
{
    Starter *starter = &engine->starter;
    starter_wait(starter);
    starter->job = NULL;
    engine->gpu = starter->gpu;
    engine->slow_fp64 = starter->slow_fp64;
    return engine->gpu || FAIL(error, starter->error.status, "%s", starter->error.text);
}

static void do_without_gpu(Job *job, Level level, const Error *refusal)
{
    log_say(&job->log, level, "%s; using the CPU", refusal->text);
    engine_lose_gpu(&job->engine);
}

bool engine_wants_gpu(Job *job, const Demand *demand, Outlook outlook)
{
    Engine *engine = &job->engine;
    Starter *starter = &engine->starter;
    if (job->options->device.kind != DEVICE_AUTO || engine->gpu_lost)
        return false;
    if (!engine->gpu && !starter->job && gpu_finishes_first(job, demand, outlook))
        starter_begin(starter, job);
    Error refusal = {0};
    // Having no card is usual. Having one that will not start is news.
    if (starter->job && (!outlook.movable || starter_done(starter)) && !adopt_gpu(engine, &refusal))
        do_without_gpu(job, starter->present ? LEVEL_WARNING : LEVEL_DETAIL, &refusal);
    return engine->gpu && gpu_finishes_first(job, demand, outlook);
}

// A card that cannot hold the work has failed, so that `auto` moves on.
static bool plan_for(const Job *job, Demand *demand, const Backend *backend, Plan *plan, Error *error)
{
    demand->available.device = backend->device_free;
    if (plan_make(demand, backend, plan, error))
        return true;
    if (backend == job->engine.gpu && error->status == STATUS_MEMORY)
        error->status = STATUS_GPU;
    return false;
}

Backend *engine_plan(Job *job, Demand *demand, Outlook outlook, Plan *plan, Error *error)
{
    Engine *engine = &job->engine;
    const Options *options = job->options;
    demand->threads = job_threads(job);
    demand->budget = (Footprint){options->memory, options->gpu_memory};
    demand->available.host = machine_memory() / 4 * 3;
    if (options->device.kind != DEVICE_CPU && options->device.kind != DEVICE_AUTO) {
        if (!engine->gpu)
            starter_begin(&engine->starter, job);
        return (engine->gpu || adopt_gpu(engine, error)) && plan_for(job, demand, engine->gpu, plan, error)
                   ? engine->gpu
                   : NULL;
    }
    const char *kernel = options->cpu_kernel == KERNEL_AUTO ? NULL : kernel_names[options->cpu_kernel];
    if (!engine->cpu && !(engine->cpu = cpu_create(kernel, error)))
        return NULL;
    if (engine_wants_gpu(job, demand, outlook)) {
        // Whether the GPU is wanted can turn on timing, and whether a run succeeds must not.
        Error refusal = {0};
        if (plan_for(job, demand, engine->gpu, plan, &refusal))
            return engine->gpu;
        do_without_gpu(job, LEVEL_WARNING, &refusal);
    }
    return plan_for(job, demand, engine->cpu, plan, error) ? engine->cpu : NULL;
}

static void close_backend(Engine *engine)
{
    if (engine->open)
        engine->open->close(engine->open);
    engine->open = NULL;
}

static bool can_reuse(const Engine *engine, const Backend *backend, const Task *task, const Plan *plan)
{

    const Plan *room = &engine->capacity;
    if (backend != engine->open || !same_task(&engine->task, task))
        return false;
    const int64_t unused =
        backend->footprint(backend, task, room).host - backend->footprint(backend, task, plan).host;
    return plan->workers <= room->workers && plan->block_pixels <= room->block_pixels &&
           plan->groups <= room->groups && plan->host_bytes + unused <= room->host_bytes;
}

static bool open_backend(Job *job, Backend *backend, Demand *demand, Plan *plan, Error *error)
{
    Engine *engine = &job->engine;
    for (demand->retreats = 1;; demand->retreats++) {
        close_backend(engine);
        engine->open = backend;
        Error refusal = {0};
        if (backend->open(backend, &demand->task, plan, &refusal))
            break;
        close_backend(engine);
        const bool last = demand->retreats > MOST_RETREATS;
        if (refusal.status != STATUS_MEMORY || (last && backend != engine->gpu))
            return FAIL(error, refusal.status, "%s", refusal.text);
        if (last)
            return FAIL(error, STATUS_GPU,
                        "%s; the minimum is %" PRId64 "M on the host and %" PRId64 "M on a GPU", refusal.text,
                        divide_up(plan->host_bytes, MIB), divide_up(plan->device_bytes, MIB));
        log_say(&job->log, demand->retreats == 1 ? LEVEL_WARNING : LEVEL_DETAIL, "%s; trying again with less",
                refusal.text);
        if (!plan_for(job, demand, backend, plan, error))
            return false;
    }
    demand->retreats = 0;
    if (!same_task(&engine->task, &demand->task))
        engine->pace = (Pace){0};
    engine->task = demand->task;
    engine->capacity = *plan;
    return true;
}

void engine_describe(const Backend *backend, const Demand *demand, const Plan *plan, char *text, size_t size)
{
    snprintf(text, size,
             "%s (%s), %d threads, blocks of %" PRId64 " lines x %" PRId64 " samples, passes: %" PRId64
             ", memory: %.1f MiB on the host and %.1f MiB on a GPU",
             backend->name, backend->route(backend, &demand->task), plan->workers, plan->block_lines,
             plan->block_samples, divide_up(demand->selection->choice.groups, plan->groups),
             (double)plan->host_bytes / MIB, (double)plan->device_bytes / MIB);
}

Backend *engine_ready(Job *job, Demand *demand, Outlook outlook, Plan *plan, Error *error)
{
    Engine *engine = &job->engine;
    const double start = clock_seconds();
    Backend *backend = engine_plan(job, demand, outlook, plan, error);
    if (!backend)
        return NULL;
    if (!can_reuse(engine, backend, &demand->task, plan)) {
        const double planned = clock_seconds();
        if (!open_backend(job, backend, demand, plan, error))
            return NULL;
        char text[400];
        engine_describe(backend, demand, plan, text, sizeof text);
        log_say(&job->log, LEVEL_DETAIL, "plan: %s", text);
        log_say(&job->log, LEVEL_DETAIL, "starting the device took %.3f s, and allocating %.3f s",
                planned - start, clock_seconds() - planned);
    }
    if (engine->slow_fp64 && !engine->told_slow_fp64 && !demand->task.rows &&
        demand->task.arithmetic == ARITHMETIC_DOUBLE) {
        log_say(&job->log, LEVEL_NOTICE,
                "%s has slow FP64; --precision single is much faster, and good to 1e-5", engine->gpu->name);
        engine->told_slow_fp64 = true;
    }
    job->facts.device = backend->name;
    job->facts.host_bytes = max64(job->facts.host_bytes, engine->capacity.host_bytes);
    return backend;
}

void engine_rest(Engine *engine)
{
    starter_wait(&engine->starter);
}

void engine_lose_gpu(Engine *engine)
{
    if (engine->starter.job)
        adopt_gpu(engine, &(Error){0});
    if (engine->open == engine->gpu)
        close_backend(engine);
    if (engine->gpu)
        engine->gpu->destroy(engine->gpu);
    engine->gpu = NULL;
    engine->gpu_lost = true;
    engine->slow_fp64 = false;
}

void engine_close(Engine *engine)
{
    close_backend(engine);
    engine_lose_gpu(engine);
    if (engine->cpu)
        engine->cpu->destroy(engine->cpu);
    *engine = (Engine){0};
}
