#include "gpu/layout.h"

#define PANEL_CELLS                                                                                          \
    (INT64_C(1) << 19) // the most products of one slice in a panel, to bound memory and launches
#define PRODUCTS_BYTES (64 * MIB)
#define MATRIX_BYTES (64 * MIB)
#define BANK_BYTES (32 * MIB)
#define LARGEST_BANK_BYTES (256 * MIB)
#define MOST_BANK_BLOCKS 16 // unless the plan gathers more
#define FEW_ROWS 16
#define LONG_INT8_SLICE 16384 // long slices need less folding, which costs more than the products
#define NARROW_PANEL 128
#define LEAST_PANELLED_PIXELS 16384
#define LEAST_REGROUPED_PIXEL_BYTES 400 // a smaller pixel crosses the bus in less time than the host lists it
#define ALIGNMENT 256

static const RouteTraits route_traits[] = {[ROUTE_INT8] = {"int8 gemm", GEMM_INT8, 1, 4096},
                                           [ROUTE_FP64] = {"dgemm", GEMM_DOUBLE, 8, 2048},
                                           [ROUTE_DOUBLE] = {"dgemm", GEMM_DOUBLE, 8, 2048},
                                           [ROUTE_SINGLE] = {"sgemm", GEMM_FLOAT, 4, SINGLE_SLICE},
                                           [ROUTE_DIGITS] = {"int8 gemm", GEMM_INT8, 1, 2048},
                                           [ROUTE_PROJECT] = {"dgemm", GEMM_DOUBLE, 8, 2048},
                                           [ROUTE_FEW_ROWS] = {"dot products", GEMM_DOUBLE, 0, 2048}};

GpuRoute route_of(const Backend *gpu, const Task *task)
{
    if (task->kind == TASK_PROJECT)
        return task->shape.score == SCORE_LINEAR && task->shape.rows <= FEW_ROWS ? ROUTE_FEW_ROWS
                                                                                 : ROUTE_PROJECT;
    if (task->arithmetic == ARITHMETIC_EXACT)
        return gpu->exact_in_fp64 ? ROUTE_FP64 : ROUTE_INT8;
    if (task->arithmetic == ARITHMETIC_SINGLE)
        return ROUTE_SINGLE;
    return task->type == TYPE_FLOAT32 && gpu->float32_in_int8 ? ROUTE_DIGITS : ROUTE_DOUBLE;
}

bool route_mixes_groups(GpuRoute route, const Task *task)
{
    if (is_projection(route))
        return route == ROUTE_FEW_ROWS;
    return task->bands * type_bytes(task->type) >= LEAST_REGROUPED_PIXEL_BYTES;
}

// Two signed bytes hold -32896 to 32639, so a bias is needed to fit 16 bits.
static int32_t bias_of(const Task *task)
{
    static const int32_t biases[] = {
        [TYPE_UINT8] = 128, [TYPE_INT8] = 0, [TYPE_UINT16] = 32896, [TYPE_INT16] = 128};
    return task->kind == TASK_SUM_DIFFERENCES ? 0 : biases[task->type];
}

static GpuStep step_of(GpuRoute route, const Task *task)
{
    GpuStep step = {.route = route,
                    .type = task->type,
                    .bands = (int32_t)task->bands,
                    .side = (int32_t)round_up(task->bands + 1, 16),
                    .digits = route == ROUTE_DIGITS ? DIGIT_COUNT : 1,
                    .shape = task->shape};
    if (route == ROUTE_INT8) {
        step.digits = (int32_t)type_bytes(task->type) + (task->kind == TASK_SUM_DIFFERENCES);
        step.bias = bias_of(task);
    }
    return step;
}

static void size_banks(CardLayout *layout, const Task *task, const Plan *plan)
{
    const GpuRoute route = layout->step.route;
    layout->block_pixels = plan->block_pixels;
    layout->buffer_bytes = round_up(buffer_layout(task, plan->block_pixels).end, ALIGNMENT);
    // A worker reads into one buffer while the other is copied, unless it waits for scores.
    layout->worker_buffers = is_projection(route) ? 1 : 2;
    // A plan has small blocks when memory is short, so the banks are kept small too.
    const int64_t most_blocks = layout->buffer_bytes < MIB ? MOST_BANK_BLOCKS / 2 : MOST_BANK_BLOCKS;
    const int64_t usual = min64(most_blocks, BANK_BYTES / layout->buffer_bytes);
    const int64_t gathered =
        min64(plan->gathered_pixels / plan->block_pixels, LARGEST_BANK_BYTES / layout->buffer_bytes);
    layout->bank_blocks = is_projection(route) || task->on_card ? 1 : max64(1, max64(usual, gathered));
    if (plan->groups > 1 && layout->bank_blocks > 1 && route_mixes_groups(route, task))
        layout->regrouped_pixels = layout->bank_blocks * plan->block_pixels;
    layout->slot_bytes = layout->buffer_bytes;
    if (task->on_card) {
        InspectionRoom *room = &layout->inspection;
        layout->slot_bytes += round_up(plan->block_pixels * task->bands * type_bytes(task->type), ALIGNMENT);
        room->reports = round_up(task->bands * (int64_t)sizeof(double), ALIGNMENT);
        room->weights =
            room->reports + (int64_t)sizeof(PixelReports) + plan->block_pixels * (int64_t)sizeof(PixelReport);
        room->end = round_up(room->weights + plan->block_pixels, ALIGNMENT);
    }
    layout->bank_bytes = layout->bank_blocks * layout->slot_bytes +
                         round_up(layout->regrouped_pixels * (int64_t)sizeof(uint32_t), ALIGNMENT);
}

// Returns the size of one slice's products for one panel.
static int64_t products_bytes(const CardLayout *layout, int64_t panel_rows)
{
    const int64_t digits = layout->step.digits;
    return panel_rows * layout->step.side * digits * digits * max64(layout->traits.entry_bytes, 4);
}

static void size_steps(CardLayout *layout, const Plan *plan)
{
    const GpuStep *step = &layout->step;
    // The products shrink with the blocks too, down to those of one slice.
    const int64_t room =
        min64(PRODUCTS_BYTES, max64(16 * layout->buffer_bytes, layout->bank_bytes) + MIB / 2);
    layout->panel_rows = min64(step->side, max64(32, PANEL_CELLS / step->side / 16 * 16));
    // With no bus to wait for, the products of floats are what takes the time.
    layout->narrow_panels =
        layout->on_card && step->route != ROUTE_INT8 && plan->block_pixels >= LEAST_PANELLED_PIXELS;
    if (layout->narrow_panels)
        layout->panel_rows = min64(layout->panel_rows, NARROW_PANEL);
    layout->pixel_bytes = layout->traits.entry_bytes * step->digits * step->side;
    if (step->route == ROUTE_DIGITS) {
        // With 25 products for a cell, it pays to leave out more of the upper triangle.
        const int64_t rows = min64(PANEL_CELLS / 8 / step->side, room / products_bytes(layout, 1));
        layout->panel_rows = min64(step->side, max64(16, rows / 16 * 16));
        layout->pixel_bytes = step->side * (int64_t)sizeof(double);
    }

    // Several slices in a step keep a large card busy on a small matrix.
    const int64_t longest =
        step->route == ROUTE_INT8 && layout->on_card ? LONG_INT8_SLICE : layout->traits.longest_slice;
    const int64_t run_pixels = max64(plan->block_pixels, layout->regrouped_pixels);
    layout->longest_slice = min64(longest, round_up(run_pixels + 1, 128));
    const int64_t slices = layout->regrouped_pixels
                               ? divide_up(run_pixels, layout->longest_slice - 1)
                               : layout->bank_blocks * divide_up(run_pixels, layout->longest_slice - 1);
    const int64_t fitting =
        (layout->on_card ? max64(MATRIX_BYTES, 9 * layout->slot_bytes / 4) : MATRIX_BYTES) /
        max64(1, layout->pixel_bytes) / longest;
    layout->most_pixels = layout->longest_slice * max64(1, min64(slices, fitting));
    layout->most_slices = min64(slices + layout->bank_blocks * (plan->groups - 1), MAX_SLICES);
    if (!is_projection(step->route))
        layout->most_slices =
            min64(layout->most_slices, max64(1, room / products_bytes(layout, layout->panel_rows)));
}

static int64_t reserve(CardLayout *layout, int64_t count, size_t size)
{
    const int64_t at = layout->end;
    layout->end += round_up(count * (int64_t)size, ALIGNMENT);
    return at;
}

static void place_arrays(CardLayout *layout, const Plan *plan)
{
    const GpuStep *step = &layout->step;
    const bool centred = is_centred(step->route), digits = step->route == ROUTE_DIGITS;
    const int64_t slice_bands = layout->most_slices * step->bands;
    const int64_t chunk_bands = layout->most_pixels / CHUNK * step->bands + slice_bands;
    layout->end = BANKS * layout->bank_bytes;
    layout->matrix = reserve(layout, layout->most_pixels, (size_t)layout->pixel_bytes);
    if (is_projection(step->route))
        layout->products =
            reserve(layout, layout->most_pixels * part_count(step) * step->shape.rows, sizeof(double));
    else
        layout->products =
            reserve(layout, layout->most_slices, (size_t)products_bytes(layout, layout->panel_rows));
    layout->chunks = reserve(layout, centred * chunk_bands, sizeof(ChunkSum));
    layout->centres = reserve(layout, centred * slice_bands, sizeof(Centre));
    layout->grids = reserve(layout, digits * slice_bands, sizeof(DigitGrid));
    layout->squares = reserve(layout, digits * chunk_bands, sizeof(ChunkSquares));
    layout->needs_fp64 = reserve(layout, digits * layout->most_slices, sizeof(int32_t));
    layout->groups = reserve(layout, plan->groups, (size_t)layout->group_bytes);
    layout->chosen_bands = reserve(layout, layout->on_card ? step->bands : 0, sizeof(int64_t));
    layout->inspections = reserve(layout, plan->workers, (size_t)layout->inspection.end);
}

CardLayout layout_of(GpuRoute route, const Task *task, const Plan *plan)
{
    CardLayout layout = {
        .step = step_of(route, task), .traits = route_traits[route], .on_card = task->on_card};
    layout.group_bytes = is_projection(route) ? model_size(&layout.step) * (int64_t)sizeof(double)
                                              : moments_bytes(task->bands);
    size_banks(&layout, task, plan);
    size_steps(&layout, plan);
    place_arrays(&layout, plan);
    return layout;
}
