#include "api/engine.h"

#include "api/job.h"
#include "api/machine.h"
#include "core/clock.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

#include <inttypes.h>

// For choosing a device without starting CUDA.
#define GPU_START_SECONDS 0.38 // and to stop it
#define BUS_BYTES_PER_SECOND 45e9
#define READ_BYTES_PER_SECOND 5e9 // a thread, from the page cache
#define GPU_PRODUCTS_PER_SECOND 1e13
#define SLOW_FP64_PRODUCTS_PER_SECOND 1.5e11

enum { MOST_RETREATS = 14 };

_Static_assert((int)MAX_GPUS <= (int)MAX_CARDS, "every card that can be named must fit");

static bool uses_fp64(const Job *job, const Task *task)
{
    return task->rows || task->arithmetic == ARITHMETIC_DOUBLE ||
           (task->arithmetic == ARITHMETIC_EXACT && job->options->gpu_route == ROUTE_CHOICE_FP64);
}

static bool start_gpu(Job *job, Error *error)
{
    const Options *options = job->options;
    const DeviceCalls *calls = gpu_load(error);
    int present = 0;
    if (!calls || !gpu_count(calls, &present, error))
        return false;
    GpuSettings settings = {.cards = {job->team.local_rank % present},
                            .card_count = 1,
                            .max_launch_ms = options->max_launch_ms,
                            .fp64 = options->gpu_route == ROUTE_CHOICE_FP64};
    const bool all = options->device.kind == DEVICE_ALL_GPUS;
    const int listed = all ? (int)min64(present, MAX_CARDS) : options->device.gpu_count;
    for (int i = 0; i < listed; i++)
        settings.cards[i] = all ? i : options->device.gpus[i];
    // The ranks on a machine take one of the listed cards each.
    if (listed && job->team.size > 1)
        settings.cards[0] = settings.cards[job->team.local_rank % listed];
    else if (listed)
        settings.card_count = listed;
    job->engine.gpu = gpu_create(calls, &settings, error);
    DeviceFacts facts = {0};
    for (int i = 0; job->engine.gpu && i < settings.card_count; i++) {
        if (!gpu_describe(calls, settings.cards[i], &facts, error))
            return false;
        job->engine.slow_fp64 |= facts.fp64_ratio >= SLOW_FP64_RATIO;
    }
    return job->engine.gpu;
}

static bool gpu_finishes_first(const Job *job, const Demand *demand, int64_t pixels)
{
    const Engine *engine = &job->engine;
    const Task *task = &demand->task;
    const int cores = (int)min64(demand->threads, engine->cores);
    const double bytes = (double)pixels * (double)(task->bands * type_bytes(task->type));
    const double reading = bytes / READ_BYTES_PER_SECOND / cores;
    const double rate =
        engine->slow_fp64 && uses_fp64(job, task) ? SLOW_FP64_PRODUCTS_PER_SECOND : GPU_PRODUCTS_PER_SECOND;
    const double products = (double)pixels * (double)(task->bands * (task->rows ? task->rows : task->bands));
    const double gpu = fmax(fmax(reading, bytes / BUS_BYTES_PER_SECOND), products / rate);
    const Choice *choice = &demand->selection->choice;
    const int64_t runs =
        choice->groups == 1 ? 0 : pixels / (choice->column_width ? COLUMN_RUN_PIXELS : GROUP_RUN_PIXELS);
    return gpu + (engine->gpu ? 0 : GPU_START_SECONDS) <
           reading + cpu_seconds(engine->cpu, task, pixels, runs, cores);
}

static Backend *choose(Job *job, const Demand *demand, int64_t pixels, Error *error)
{
    static const char *const kernels[] = {NULL, "plain", "avx2", "avx512", "amx"};
    Engine *engine = &job->engine;
    const Options *options = job->options;
    if (options->device.kind != DEVICE_CPU && options->device.kind != DEVICE_AUTO)
        return engine->gpu || start_gpu(job, error) ? engine->gpu : NULL;
    if (!engine->cpu && !(engine->cpu = cpu_create(kernels[options->cpu_kernel], error)))
        return NULL;
    if (options->device.kind == DEVICE_CPU || engine->gpu_lost || !gpu_finishes_first(job, demand, pixels))
        return engine->cpu;
    Error refusal = {0};
    if (!engine->gpu && !start_gpu(job, &refusal)) {
        // Having no card is usual. Having one that will not start is news.
        Error unused = {0};
        const DeviceCalls *calls = gpu_load(&unused);
        const bool present = calls && gpu_count(calls, &(int){0}, &unused);
        log_say(&job->log, present ? LEVEL_WARNING : LEVEL_DETAIL, "%s; using the CPU", refusal.text);
        engine_lose_gpu(engine);
        return engine->cpu;
    }
    // The card's speed is known now.
    return gpu_finishes_first(job, demand, pixels) ? engine->gpu : engine->cpu;
}

// A card that cannot hold the work has failed, so that `auto` moves on.
static bool plan_for(const Job *job, const Demand *demand, const Backend *backend, Plan *plan, Error *error)
{
    if (plan_make(demand, backend, plan, error))
        return true;
    if (backend == job->engine.gpu && error->status == STATUS_MEMORY)
        error->status = STATUS_GPU;
    return false;
}

Backend *engine_plan(Job *job, Demand *demand, int64_t pixels, Plan *plan, Error *error)
{
    const Options *options = job->options;
    demand->threads = job_threads(job);
    Backend *backend = choose(job, demand, pixels, error);
    if (!backend)
        return NULL;
    demand->budget = (Footprint){options->memory, options->gpu_memory};
    demand->available = (Footprint){machine_memory() / 4 * 3, backend->device_free};
    return plan_for(job, demand, backend, plan, error) ? backend : NULL;
}

static void close_backend(Engine *engine)
{
    if (engine->open)
        engine->open->close(engine->open);
    engine->open = NULL;
}

static bool can_reuse(const Engine *engine, const Backend *backend, const Task *task, const Plan *plan)
{
    const Task *had = &engine->task;
    const Plan *room = &engine->capacity;
    if (backend != engine->open || had->bands != task->bands || had->type != task->type ||
        had->arithmetic != task->arithmetic || had->differences != task->differences ||
        had->rows != task->rows || had->score != task->score)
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

Backend *engine_ready(Job *job, Demand *demand, int64_t pixels, Plan *plan, Error *error)
{
    Engine *engine = &job->engine;
    const double start = clock_seconds();
    Backend *backend = engine_plan(job, demand, pixels, plan, error);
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

void engine_lose_gpu(Engine *engine)
{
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
