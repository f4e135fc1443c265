#include "cpu/cpu.h"

#include "base/blas_room.h"
#include "base/blas_threads.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "core/samples.h"
#include "cpu/local_rx.h"
#include "cpu/routes.h"

#include <cblas.h>
#include <pthread.h>
#include <stdlib.h>

#define SPLIT_SPEED_UP 3.0
#define CELLS_PER_SECOND 1.5e8 // how fast one thread adds to moments that are out of the cache

enum { LOCK_COUNT = 64, CACHED_BANDS = 640, SINGLE_BANDS = 128, FLOAT_BLOCK_PIXELS = 1280 };
// A flush gives each thread 16 rows at a time, and starts a thread for every 2^18 cells.
enum { DRAIN_ROWS = 16, DRAIN_CELLS = 1 << 18 };

typedef struct {
    _Alignas(64) void *buffer;
    ExactRoute exact;
    RealRoute real;
    ProjectRoute project;
    LocalRoute local;
    // Rounding depends on order, so for floats only the first worker adds to the totals, and the others to
    // these.
    Moments *own;
    int64_t group, live_bands; // of the pixels whose sums are still in the route
} CpuWorker;

typedef struct {
    Backend backend;
    const Kernel *kernel;
    const FloatKernel *float_kernel;   // or NULL
    const ScoreKernel *score_kernel;   // or NULL
    pthread_mutex_t locks[LOCK_COUNT]; // of the totals, by group

    Arena arena;
    Task task;
    CpuWorker *workers;
    int worker_count;

    Moments *totals;
    const Projection *projections;
    const Split *split; // of the only projection, or NULL
    Arena split_arena;
    int64_t groups;
} Cpu;

static bool is_exact(const Task *task)
{
    return task->arithmetic == ARITHMETIC_EXACT;
}

static bool is_real(const Task *task)
{
    return !task_has_scores(task) && task->arithmetic != ARITHMETIC_EXACT;
}

// Returns NULL unless the task is one for a float kernel.
static const FloatKernel *float_kernel_for(const Backend *backend, const Task *task)
{
    const FloatKernel *kernel = ((const Cpu *)backend)->float_kernel;
    // With few bands, float64 in a kernel is quicker than float32 in BLAS.
    if (!is_real(task) || !type_widens(task->type) ||
        (task->arithmetic == ARITHMETIC_SINGLE && task->bands > SINGLE_BANDS))
        return NULL;
    while (kernel &&
           (task->bands < kernel->fewest_bands || (kernel->only_float32 && task->type != TYPE_FLOAT32)))
        kernel = kernel->fallback;
    return kernel;
}

static bool calls_blas(const Backend *backend, const Task *task)
{
    if (is_exact(task))
        return ((const Cpu *)backend)->kernel->choice == KERNEL_BLAS;
    return !float_kernel_for(backend, task);
}

// A worker's sums must start as zeros. Its other memory is written before it is read.
static void lay_out(const Cpu *cpu, const Task *task, const Plan *plan, CpuWorker *worker, Carver *sums,
                    Carver *scratch)
{
    worker->buffer = carve(scratch, buffer_layout(task, plan->block_pixels).end, 1);
    if (is_exact(task))
        exact_layout(&worker->exact, task, cpu->kernel, sums);
    else if (is_real(task))
        real_layout(&worker->real, task, float_kernel_for(&cpu->backend, task), sums, scratch);
    else if (task->kind == TASK_LOCAL_RX)
        local_rx_layout(&worker->local, task, plan->block_pixels, sums);
    else
        project_layout(&worker->project, task, cpu->score_kernel, plan->groups > 1, scratch);
}

static bool supports(const Backend *backend, const Task *task)
{
    (void)backend;
    return task->kind == TASK_SUM || task->kind == TASK_SUM_DIFFERENCES || task_has_scores(task);
}

static double seconds(const Backend *cpu, const Task *task, int64_t pixels, int64_t runs, int threads)
{
    const double bands = (double)task->bands, blas_rate = kernel_find(KERNEL_AVX2) ? 14e9 : 4e9;
    const bool has_rows = task->kind == TASK_PROJECT && task->shape.form != WEIGHTS_TRIANGULAR;
    const double products = bands * (has_rows ? (double)task->shape.rows : bands / 2);
    double rate = is_exact(task) ? ((const Cpu *)cpu)->kernel->rate : blas_rate;
    if (task->may_split && ((const Cpu *)cpu)->score_kernel)
        rate *= SPLIT_SPEED_UP;
    if (float_kernel_for(cpu, task))
        rate = float_kernel_for(cpu, task)->rate;
    return products * ((double)pixels / rate + (double)runs / CELLS_PER_SECOND) / threads;
}

static int64_t best_pixels(const Backend *backend, const Task *task)
{
    if (task->tile)
        return task->tile * task->tile;
    const int64_t pixel_bytes =
        task->bands * type_bytes(task->type) + task_outputs(task) * (int64_t)sizeof(float);
    // Sums that outgrow the L2 cache should be visited as seldom as can be.
    int64_t least = 3072;
    if (task_has_scores(task))
        least = min64(least, 3 * MIB / pixel_bytes);
    else if (task->bands <= CACHED_BANDS && is_exact(task))
        least = ((const Cpu *)backend)->kernel->block_pixels;
    else if (task->bands <= CACHED_BANDS && float_kernel_for(backend, task))
        least = FLOAT_BLOCK_PIXELS;
    return max64(least, min64(16384, 512 * KIB / pixel_bytes));
}

// A few rows of weights are quick to fetch, so columns can be scored in whole lines, with one reading.
static bool mixes_groups(const Backend *backend, const Task *task)
{
    (void)backend;
    return project_has_few_rows(task);
}

static Footprint footprint(const Backend *backend, const Task *task, const Plan *plan)
{
    Carver all = {0};
    lay_out((const Cpu *)backend, task, plan, &(CpuWorker){0}, &all, &all);
    // BLAS packs both operands, in buffers of its own.
    const int64_t packing = calls_blas(backend, task) ? MIB + task->bands * 512 * (int64_t)sizeof(double) : 0;
    const int64_t own =
        is_real(task) ? plan->groups * (moments_bytes(task->bands) + (int64_t)sizeof(Moments)) : 0;
    return (Footprint){.host = (all.used + packing) * plan->workers + own * (plan->workers - 1)};
}

static const char *route(const Backend *backend, const Task *task)
{
    if (task->kind == TASK_LOCAL_RX)
        return "running sums";
    const ScoreKernel *scores = ((const Cpu *)backend)->score_kernel;
    if (task->kind == TASK_PROJECT && scores && type_widens(task->type))
        return kernel_names[scores->choice];
    if (task->kind == TASK_PROJECT)
        return task->shape.form == WEIGHTS_TRIANGULAR ? "dtrmm" : "dgemm";
    if (is_exact(task))
        return kernel_names[((const Cpu *)backend)->kernel->choice];
    if (float_kernel_for(backend, task))
        return float_kernel_for(backend, task)->name;
    return task->arithmetic == ARITHMETIC_DOUBLE ? "dsyrk" : "ssyrk";
}

static bool open_cpu(Backend *backend, const Task *task, const Plan *plan, Error *error)
{
    Cpu *cpu = (Cpu *)backend;
    cpu->task = *task;
    cpu->worker_count = plan->workers;
    cpu->groups = 0;
    cpu->workers = arena_alloc(&cpu->arena, plan->workers, sizeof *cpu->workers, error);
    Carver sizes[2] = {0};
    lay_out(cpu, task, plan, &(CpuWorker){0}, &sizes[0], &sizes[1]);
    Carver sums = {.base = arena_alloc(&cpu->arena, plan->workers, (size_t)sizes[0].used, error)};
    Carver scratch = {.base = arena_reserve(&cpu->arena, plan->workers, (size_t)sizes[1].used, error)};
    if (!cpu->workers || !sums.base || !scratch.base)
        return false;
    if (calls_blas(backend, task) && !blas_make_room(plan->workers, error))
        return false;
    pages_prefer_huge(sums.base, plan->workers * sizes[0].used);
    pages_prefer_huge(scratch.base, plan->workers * sizes[1].used);
    for (CpuWorker *worker = cpu->workers; worker < cpu->workers + plan->workers; worker++) {
        lay_out(cpu, task, plan, worker, &sums, &scratch);
        if (!is_real(task) || worker == cpu->workers)
            continue;
        worker->own = moments_create(plan->groups, task->bands, false, &cpu->arena, error);
        if (!worker->own)
            return false;
    }
    return true;
}

static Moments *own_moments(const Cpu *cpu, const CpuWorker *worker)
{
    return &(worker->own ? worker->own : cpu->totals)[worker->group];
}

// Moves a worker's pending sums into its group's moments. They are dropped instead if `keep` is false, or if
// a band that was dead when they were made has since proved live.
static void drain(Cpu *cpu, CpuWorker *worker, bool keep)
{
    if (worker->real.slices)
        real_drain(&worker->real, &cpu->task, keep ? own_moments(cpu, worker) : NULL);
    if (!worker->exact.count)
        return;
    pthread_mutex_t *lock = &cpu->locks[worker->group % LOCK_COUNT];
    pthread_mutex_lock(lock);
    keep = keep && moments_admit(&cpu->totals[worker->group], worker->live_bands);
    Moments *moments = keep ? &cpu->totals[worker->group] : NULL;
    exact_drain_rows(&worker->exact, &cpu->task, 0, cpu->task.bands, moments);
    exact_drain_sums(&worker->exact, &cpu->task, moments);
    pthread_mutex_unlock(lock);
}

static bool begin(Backend *backend, Moments *totals, const Projection *projections, int64_t groups,
                  Error *error)
{
    Cpu *cpu = (Cpu *)backend;
    // A run that failed may have left sums behind.
    for (CpuWorker *worker = cpu->workers; worker < cpu->workers + cpu->worker_count; worker++) {
        drain(cpu, worker, false);
        for (int64_t group = 0; worker->own && group < cpu->groups; group++)
            moments_clear(&worker->own[group]);
    }
    cpu->totals = totals;
    cpu->projections = projections;
    cpu->groups = groups;
    // A split takes less memory than the fit of its model did, so the plan has no need to count it.
    arena_free(&cpu->split_arena);
    const bool splits = cpu->task.may_split && groups == 1 && cpu->workers->project.kernel;
    cpu->split = splits ? split_make(&cpu->task, projections, &cpu->split_arena, error) : NULL;
    return !error->status;
}

static void *buffer(Backend *backend, int worker, Error *error)
{
    (void)error;
    return ((Cpu *)backend)->workers[worker].buffer;
}

static void add_run(Cpu *cpu, CpuWorker *worker, const Block *block, Run run)
{
    if (run.group != worker->group || block->live_bands != worker->live_bands ||
        worker->exact.count > EXACT_CAPACITY)
        drain(cpu, worker, true);
    worker->group = run.group;
    worker->live_bands = block->live_bands;
    if (is_exact(&cpu->task))
        exact_add(&worker->exact, &cpu->task, block, run);
    else if (moments_admit(own_moments(cpu, worker), block->live_bands))
        real_add(&worker->real, &cpu->task, block, run, own_moments(cpu, worker));
}

static void add_runs(Cpu *cpu, CpuWorker *worker, const Block *block)
{
    for (const Run *run = block->runs; run < block->runs + block->run_count; run++)
        if (cpu->task.kind == TASK_PROJECT)
            project_run(&worker->project, (ScoreTile){&cpu->task, block, &cpu->projections[run->group],
                                                      cpu->split, run->first, run->count});
        else
            add_run(cpu, worker, block, *run);
}

static bool add(Backend *backend, int index, const Block *block, Error *error)
{
    (void)error;
    Cpu *cpu = (Cpu *)backend;
    CpuWorker *worker = &cpu->workers[index];
    const int blas_threads = blas_keep_to_one_thread();
    if (cpu->task.kind == TASK_LOCAL_RX)
        local_rx_block(&worker->local, &cpu->task, block, cpu->projections);
    else
        add_runs(cpu, worker, block);
    blas_restore_threads(blas_threads);
    return true;
}

// Returns where a worker's integer sums go, or NULL if another worker has found more live bands, which voids
// them.
static Moments *destination(const Cpu *cpu, const CpuWorker *worker)
{
    Moments *moments = &cpu->totals[worker->group];
    return moments->live_bands == worker->live_bands ? moments : NULL;
}

static bool drain_rows(void *user, int thread, int64_t index, Error *error)
{
    (void)thread;
    (void)error;
    const Cpu *cpu = user;
    const int64_t end = cpu->task.bands - index * DRAIN_ROWS; // the longest rows first
    for (const CpuWorker *worker = cpu->workers; worker < cpu->workers + cpu->worker_count; worker++)
        if (worker->exact.count)
            exact_drain_rows(&worker->exact, &cpu->task, max64(0, end - DRAIN_ROWS), end,
                             destination(cpu, worker));
    return true;
}

// Threads share the rows: with many bands and workers, one thread would flush for as long as all had summed.
static bool flush_exact(Cpu *cpu, Error *error)
{
    CpuWorker *const end = cpu->workers + cpu->worker_count;
    int64_t cells = 0;
    for (const CpuWorker *worker = cpu->workers; worker < end; worker++)
        if (worker->exact.count && moments_admit(&cpu->totals[worker->group], worker->live_bands))
            cells += cell_count(cpu->task.bands);
    if (!parallel_for((int)min64(cpu->worker_count, cells / DRAIN_CELLS),
                      divide_up(cpu->task.bands, DRAIN_ROWS), drain_rows, cpu, error))
        return false;
    for (CpuWorker *worker = cpu->workers; worker < end; worker++)
        if (worker->exact.count)
            exact_drain_sums(&worker->exact, &cpu->task, destination(cpu, worker));
    return true;
}

static bool flush(Backend *backend, Error *error)
{
    Cpu *cpu = (Cpu *)backend;
    if (is_exact(&cpu->task))
        return flush_exact(cpu, error);
    for (CpuWorker *worker = cpu->workers; worker < cpu->workers + cpu->worker_count; worker++) {
        drain(cpu, worker, true);
        for (int64_t group = 0; worker->own && group < cpu->groups; group++) {
            moments_merge(&cpu->totals[group], &worker->own[group]);
            moments_clear(&worker->own[group]);
        }
    }
    return true;
}

static void close_cpu(Backend *backend)
{
    arena_free(&((Cpu *)backend)->arena);
    arena_free(&((Cpu *)backend)->split_arena);
}

static void destroy(Backend *backend)
{
    for (int i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_destroy(&((Cpu *)backend)->locks[i]);
    free(backend);
}

Backend *cpu_create(KernelChoice choice, Error *error)
{
    const Kernel *kernel = kernel_find(choice);
    Cpu *cpu = kernel ? calloc(1, sizeof *cpu) : NULL;
    if (!kernel)
        error_set(error, STATUS_OPTIONS, "⟦--cpu-kernel⟧: this processor cannot run %s; its best is %s",
                  kernel_names[choice], kernel_names[kernel_find(KERNEL_AUTO)->choice]);
    else if (!cpu)
        error_set(error, STATUS_MEMORY, "out of memory");
    if (!cpu)
        return NULL;
    cpu->kernel = kernel;
    cpu->float_kernel = float_kernel_find(choice);
    cpu->score_kernel = score_kernel_find(choice);
    for (int i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_init(&cpu->locks[i], NULL);
    cpu->backend = (Backend){.name = "cpu",
                             .repeatable = true,
                             .supports = supports,
                             .seconds = seconds,
                             .best_pixels = best_pixels,
                             .mixes_groups = mixes_groups,
                             .footprint = footprint,
                             .route = route,
                             .open = open_cpu,
                             .begin = begin,
                             .buffer = buffer,
                             .add = add,
                             .flush = flush,
                             .close = close_cpu,
                             .destroy = destroy};
    return &cpu->backend;
}

const char *cpu_blas_kernel(void)
{
    return openblas_get_corename();
}

const char *cpu_best_blas_kernel(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return "Haswell";
#endif
    return NULL;
}
