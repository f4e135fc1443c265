#include "stream/plan.h"

#include "stream/stripes.h"

#include <inttypes.h>

#define SMALLEST_EFFICIENT_BLOCK 512 // pixels; below this, adding up the matrix outweighs making it
#define ROOMY_BLOCK 2048             // pixels; the integer kernels are so quick that they need this many
#define LARGEST_CHUNK (256 * MIB)    // a larger one is cut, and so decoded more than once
#define LARGEST_UNSPILLED (64 * MIB) // a larger chunk is better spilled, so that threads share its decoding
#define CHUNKED_BUDGET GIB      // the most that large chunks add to the default for the sake of more threads
#define THREAD_PRODUCTS 4000000 // less work is done sooner than another thread starts
#define CELL_PRODUCTS 100       // take as long as a fresh cell of the moments does
#define SHORTEST_READ (6 * KIB)
#define LARGEST_GROUPED_BLOCK (32 * MIB)
#define MOST_READ_AT_ONCE (256 * MIB)
#define GPU_COLUMN_RUN_PIXELS 128 // fewer than on the CPU, as a GPU adds up a matrix quickly
#define GATHERED_RUN_PIXELS 191 // of a group; with the one that a GPU adds, a length that it multiplies well
#define FEW_GATHERED_PIXELS 64  // with fewer, another pass costs less

#define MOST_CARD_WORKERS 4 // for values on a GPU, as they only list pixels

// A plan before its pixels are cut into lines and samples.
typedef struct {
    int workers;
    int64_t pixels, groups;
    int64_t gathered; // pixels for each group
} PlanSize;

static int64_t pixel_bytes(const PlanRequest *request)
{
    return plan_task(request)->bands * type_bytes(plan_task(request)->type);
}

// The same room is left both ways, so that a plan does not depend on the direction of the noise.
static int64_t halo_width(const PlanRequest *request)
{
    int64_t width = 0;
    for (int i = 0; i < request->works.count; i++) {
        const Halo halo = request->works.items[i]->task.halo;
        width = max64(width, max64(halo.above + halo.below, halo.left + halo.right));
    }
    return width;
}

// The chunk, as far as the window needs it.
static Window chunk_of(const Selection *selection)
{
    const Cube *cube = &selection->source->cube;
    return (Window){.lines = min64(cube->chunk_lines, selection->bounds.lines),
                    .samples = min64(cube->chunk_samples, selection->bounds.samples)};
}

static bool mixes_groups(const PlanRequest *request, const Backend *backend)
{
    return backend->mixes_groups && backend->mixes_groups(backend, plan_task(request));
}

// Each group in a block costs a pass over its matrix, so blocks of columns should be tall. But the narrower
// they are, the more reads they take.
static int64_t widest_block(const PlanRequest *request, const Backend *backend, PlanSize size)
{
    const Selection *selection = &request->selection;
    const int64_t column_width = selection->layers.column_width, samples = selection->bounds.samples;
    if (!column_width)
        return samples;
    const int64_t pass_width = min64(samples, size.groups * column_width);
    if (selection->source->cube.chunk_samples > 1 || selection_is_sequential(selection) ||
        mixes_groups(request, backend))
        return pass_width;
    const int64_t run = backend->offloads ? GPU_COLUMN_RUN_PIXELS : COLUMN_RUN_PIXELS;
    const int64_t lines = min64(divide_up(run, column_width), selection->bounds.lines);
    const int64_t width = max64(size.pixels / lines, divide_up(samples, MOST_COLUMN_STRIPS));
    return divide_up(pass_width, divide_up(pass_width, width));
}

static void shape_in_tiles(const PlanRequest *request, int64_t pixels, Plan *plan)
{
    const Window bounds = request->selection.bounds;
    const int64_t tile = plan_task(request)->tile, tiles = max64(1, pixels / (tile * tile));
    const int64_t across = min64(tiles, divide_up(bounds.samples, tile));
    plan->block_lines = min64(tiles / across * tile, bounds.lines);
    plan->block_samples = min64(across * tile, bounds.samples);
    plan->tiled = true;
}

static Plan shape(const PlanRequest *request, const Backend *backend, PlanSize size)
{
    const Selection *selection = &request->selection;
    const int64_t width = widest_block(request, backend, size);
    const Window chunk = chunk_of(selection);
    Plan plan = {.workers = size.workers, .groups = size.groups};
    plan.gathered_pixels =
        min64(size.gathered * size.groups, selection->bounds.lines * selection->bounds.samples);
    if (size.pixels >= chunk.lines * width) {
        plan.block_samples = width;
        plan.block_lines = min64(size.pixels / width / chunk.lines * chunk.lines, selection->bounds.lines);
    } else if (size.pixels >= chunk.lines * chunk.samples) {
        plan.block_samples = size.pixels / (chunk.lines * chunk.samples) * chunk.samples;
        plan.block_lines = chunk.lines;
    } else {
        plan.block_samples = min64(chunk.samples, size.pixels);
        plan.block_lines = size.pixels / plan.block_samples;
    }
    if (plan_task(request)->tile)
        shape_in_tiles(request, size.pixels, &plan);
    const int64_t halo = halo_width(request);
    plan.block_pixels = (plan.block_lines + halo) * (plan.block_samples + halo);
    plan.host_bytes = stream_bytes(selection, request->works, &plan) + request->reserve.fixed +
                      plan.groups * request->reserve.per_group;
    for (int i = 0; i < request->works.count; i++) {
        const Footprint footprint = backend->footprint(backend, &request->works.items[i]->task, &plan);
        plan.host_bytes += footprint.host;
        plan.device_bytes += footprint.device;
    }
    return plan;
}

// The smallest block that wastes neither decoding nor matrix work.
static int64_t efficient_pixels(const PlanRequest *request)
{
    const Window chunk = chunk_of(&request->selection);
    const int64_t unspilled =
        request->budget.host ? min64(request->budget.host / 2, LARGEST_UNSPILLED) : LARGEST_UNSPILLED;
    if (request->selection.source->cube.spills &&
        chunk.lines * chunk.samples > unspilled / pixel_bytes(request))
        return SMALLEST_EFFICIENT_BLOCK;
    return max64(min64(chunk.lines * chunk.samples, LARGEST_CHUNK / pixel_bytes(request)),
                 SMALLEST_EFFICIENT_BLOCK);
}

// A small array is done sooner by few threads. Work is counted in products, with some added for each value
// and each pixel that is handled.
static int64_t useful_threads(const PlanRequest *request)
{
    const Task *task = plan_task(request);
    const Window bounds = request->selection.bounds;
    if (!selection_is_in_memory(&request->selection) || task->tile)
        return request->threads;
    const bool few_rows = task->kind == TASK_PROJECT && task->shape.form != WEIGHTS_TRIANGULAR;
    const int64_t each = 60 + task->bands * (16 + (few_rows ? task->shape.rows : task->bands / 2));
    // With floats, each further thread has sums of its own for every group, to clear and to merge.
    const bool own_sums = !task_has_scores(task) && task->arithmetic != ARITHMETIC_EXACT;
    const int64_t price = THREAD_PRODUCTS + own_sums * request->selection.layers.groups *
                                                cell_count(task->bands) * CELL_PRODUCTS;
    return max64(1, min64(request->threads, bounds.lines * bounds.samples / divide_up(price, each)));
}

static PlanSize ideal_size(const PlanRequest *request, const Backend *backend)
{
    const Selection *selection = &request->selection;
    const int64_t groups = selection->layers.groups,
                  area = selection->bounds.lines * selection->bounds.samples;
    int64_t pixels = backend->best_pixels(backend, plan_task(request));
    // BSQ takes a read for each band, and short reads are slow.
    if (selection->source->cube.interleave == INTERLEAVE_BSQ)
        pixels = max64(pixels, SHORTEST_READ / type_bytes(plan_task(request)->type));

    // Each group in a block costs a pass over its matrix, so each should have many pixels there.
    const bool mixes = mixes_groups(request, backend);
    if (!mixes)
        pixels =
            max64(pixels, min64(groups * GROUP_RUN_PIXELS, LARGEST_GROUPED_BLOCK / pixel_bytes(request)));
    // Reading a halo line again should cost little.
    if (halo_width(request))
        pixels = max64(pixels, min64(8 * selection->bounds.samples, 4 * pixels));
    int64_t threads = backend->offloads ? request->threads : useful_threads(request);
    if (plan_task(request)->on_card)
        threads = min64(min64(threads, MOST_CARD_WORKERS), divide_up(area, pixels));
    pixels = max64(min64(pixels, divide_up(area, threads)), efficient_pixels(request));
    int64_t workers = min64(threads, divide_up(area, pixels));
    // A GPU's workers only read, and pinning large buffers for all of them would cost more than they save.
    if (backend->offloads)
        workers = min64(workers, max64(4, MOST_READ_AT_ONCE / (pixels * pixel_bytes(request))));
    if (request->works.items[0]->reads_cube && selection->source->cube.sequential)
        workers = 1;
    return (PlanSize){(int)workers, pixels, groups, mixes ? GATHERED_RUN_PIXELS : 0};
}

static Footprint default_budget(const PlanRequest *request, const Backend *backend, PlanSize ideal)
{
    int64_t pixels = efficient_pixels(request);
    if (plan_task(request)->arithmetic == ARITHMETIC_EXACT)
        pixels = max64(pixels, min64(ideal.pixels, ROOMY_BLOCK));
    const Window chunk = chunk_of(&request->selection);
    const bool large_chunks = chunk.lines * chunk.samples > backend->best_pixels(backend, plan_task(request));
    Plan needed = shape(request, backend, (PlanSize){ideal.workers, pixels, request->least_groups, 0});
    while (large_chunks && needed.workers > 2 && needed.host_bytes > CHUNKED_BUDGET)
        needed = shape(request, backend, (PlanSize){needed.workers - 1, pixels, request->least_groups, 0});
    const bool grouped = ideal.groups > 1;
    if (plan_task(request)->on_card)
        needed.device_bytes = max64(needed.device_bytes, DEFAULT_ARRAY_BYTES);
    return (Footprint){max64(needed.host_bytes, grouped ? GROUPED_BUDGET : DEFAULT_HOST_BYTES),
                       max64(needed.device_bytes, grouped ? GROUPED_BUDGET : DEFAULT_DEVICE_BYTES)};
}

// Gives up whatever costs least speed. Returns false if nothing is left to give up.
static bool shrink(const PlanRequest *request, const Backend *backend, Footprint limit, const Plan *plan,
                   PlanSize *size)
{
    const bool host_over = plan->host_bytes > limit.host, more_passes = size->groups > request->least_groups;
    const Plan one_group = shape(request, backend, (PlanSize){size->workers, size->pixels, 1, 0});
    const bool groups_dominate = host_over
                                     ? plan->host_bytes - one_group.host_bytes > limit.host * 3 / 4
                                     : plan->device_bytes - one_group.device_bytes > limit.device * 3 / 4;
    const int64_t efficient = efficient_pixels(request);
    const bool smaller_blocks = size->pixels > efficient, fewer_workers = host_over && size->workers > 1;
    if (size->gathered > (more_passes ? FEW_GATHERED_PIXELS : 0) && (!host_over || !more_passes))
        size->gathered = size->gathered * 7 / 8;
    else if (more_passes && (groups_dominate || !smaller_blocks))
        size->groups = max64(request->least_groups, size->groups * 7 / 8);
    else if (smaller_blocks)
        size->pixels = max64(efficient, size->pixels * 7 / 8);
    else if (fewer_workers)
        size->workers--;
    else if (size->pixels > SMALLEST_BLOCK)
        size->pixels = max64(SMALLEST_BLOCK, size->pixels / 2);
    else
        return false;
    return true;
}

static bool refuse(const PlanRequest *request, const Backend *backend, Footprint least, bool host,
                   Error *error)
{
    const char *path = request->selection.source->cube.path;
    const int64_t needed = host ? least.host : least.device, minimum = divide_up(needed, MIB);
    const int64_t given = host ? request->budget.host : request->budget.device;
    const bool all_at_once =
        request->least_groups > 1 && request->least_groups == request->selection.layers.groups;
    if (given && needed > given)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: %s is too little for %" PRId64 " bands%s; the minimum is %" PRId64 "M", path,
                    host ? "⟦--memory⟧" : "⟦--gpu-memory⟧", plan_task(request)->bands,
                    all_at_once ? " with all the groups at once" : "", minimum);
    return FAIL(error, STATUS_MEMORY,
                "%s: %s has %" PRId64 "M of memory to give, and the minimum is %" PRId64 "M", path,
                host ? "the host" : backend->name,
                (host ? request->available.host : request->available.device) / MIB, minimum);
}

Footprint plan_least(const PlanRequest *request, const Backend *backend)
{
    const Plan least = shape(request, backend, (PlanSize){1, SMALLEST_BLOCK, request->least_groups, 0});
    return (Footprint){least.host_bytes, least.device_bytes};
}

bool plan_make(const PlanRequest *request, const Backend *backend, Plan *plan, Error *error)
{
    PlanSize size = ideal_size(request, backend);
    const Footprint fallback = default_budget(request, backend, size), available = request->available;
    const Footprint limit = {min64(request->budget.host ? request->budget.host : fallback.host,
                                   available.host ? available.host : INT64_MAX),
                             min64(request->budget.device ? request->budget.device : fallback.device,
                                   available.device ? available.device : INT64_MAX)};
    const Footprint least = plan_least(request, backend);
    if (least.host > limit.host || least.device > limit.device)
        return refuse(request, backend, least, least.host > limit.host, error);
    do
        *plan = shape(request, backend, size);
    while ((plan->host_bytes > limit.host || plan->device_bytes > limit.device) &&
           shrink(request, backend, limit, plan, &size));
    for (int i = 0; i < request->retreats; i++) {
        size =
            (PlanSize){i % 2 ? (size.workers + 1) / 2 : size.workers, max64(SMALLEST_BLOCK, size.pixels / 2),
                       max64(request->least_groups, size.groups / 2), 0};
        *plan = shape(request, backend, size);
    }
    const int64_t outputs = request->works.items[0]->outputs;
    if (outputs && !request->retreats)
        stripes_plan(plan, request->selection.bounds, outputs, limit.host - plan->host_bytes);
    return true;
}
