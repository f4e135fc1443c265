#include "gpu/launcher.h"

#include <stdlib.h>

Backlog backlog_of(StepSlice *runs, int64_t count)
{
    int64_t pixels = 0;
    for (int64_t i = 0; i < count; i++)
        pixels += runs[i].count;
    return (Backlog){runs, runs + count, divide_up(pixels, max64(1, count))};
}

void launcher_place(Launcher *launcher, char *memory)
{
    const CardLayout *layout = launcher->layout;
    GpuStep *step = &launcher->step;
    launcher->memory = memory;
    *step = layout->step;
    step->slots = (void *)memory;
    step->values = memory;
    step->matrix = memory + layout->matrix;
    step->products = memory + layout->products;
    step->chunks = (void *)(memory + layout->chunks);
    step->centres = (void *)(memory + layout->centres);
    step->grids = (void *)(memory + layout->grids);
    step->squares = (void *)(memory + layout->squares);
    step->needs_fp64 = (void *)(memory + layout->needs_fp64);
    step->cells = (void *)(memory + layout->groups);
    step->models = (void *)(memory + layout->groups);
}

void launcher_reset_pace(Launcher *launcher)
{
    const GpuStep *step = &launcher->step;
    pacer_reset(&launcher->pacer,
                step->side * (step->shape.rows ? step->shape.rows : launcher->layout->panel_rows));
    // Any slice may turn out to need float64, so quick launches say nothing of the next.
    if (step->route == ROUTE_DIGITS)
        launcher->pacer.most_allowed = launcher->pacer.allowed;
}

static void start_timing(Launcher *launcher)
{
    Channel *channel = launcher->channel;
    channel->failed = channel->failed || !pacer_start(&launcher->pacer, &channel->fault);
}

static void stop_timing(Launcher *launcher, bool largest)
{
    Channel *channel = launcher->channel;
    const int64_t cost = (int64_t)launcher->step.slice_count * (launcher->step.length + SLICE_COST);
    channel->failed = channel->failed || !pacer_stop(&launcher->pacer, cost, largest, &channel->fault);
}

static void launch(Launcher *launcher, GpuStage stage)
{
    static const char *const names[] = {
        [STAGE_SUM] = "the mean stage",        [STAGE_SLICES] = "the mean stage",
        [STAGE_MEANS] = "the mean stage",      [STAGE_REMAINDERS] = "converting pixels",
        [STAGE_JUDGE] = "converting pixels",   [STAGE_GATHER] = "converting pixels",
        [STAGE_FOLD] = "the covariance stage", [STAGE_WEIGH] = "projecting pixels",
        [STAGE_SCORE] = "scoring pixels"};
    channel_note(launcher->channel, names[stage]);
    CALL(launcher->channel, launch, stage, &launcher->step);
}

static void multiply_panel(Launcher *launcher)
{
    const GpuStep *step = &launcher->step;
    const RouteTraits *traits = &launcher->layout->traits;
    const bool by_pixel = is_by_pixel(step);
    const int64_t band_bytes = (by_pixel ? 1 : (int64_t)step->digits * step->length) * traits->entry_bytes;
    const int64_t slice_entries = launcher->layout->pixel_bytes * step->length / traits->entry_bytes;
    const Gemm gemm = {.type = traits->gemm,
                       .transpose_a = !by_pixel,
                       .transpose_b = by_pixel,
                       .m = (step->panel_first + step->panel_rows) * step->digits,
                       .n = step->panel_rows * step->digits,
                       .k = step->length,
                       .batch = step->slice_count,
                       .a = step->matrix,
                       .b = (const char *)step->matrix + step->panel_first * band_bytes,
                       .c = step->products,
                       .a_lead = by_pixel ? step->side : step->length,
                       .b_lead = by_pixel ? step->side : step->length,
                       .a_stride = slice_entries,
                       .b_stride = slice_entries,
                       .c_stride = (int64_t)(step->panel_first + step->panel_rows) * step->panel_rows *
                                   step->digits * step->digits};
    channel_note(launcher->channel, "the covariance stage");
    CALL(launcher->channel, gemm, &gemm);
}

static int by_group(const void *left, const void *right)
{
    const StepSlice *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->before > b->before) - (a->before < b->before);
}

// One thread takes all of a group's slices, in their order, so no two threads add to one cell.
static void group_slices(GpuStep *step)
{
    qsort(step->slices, (size_t)step->slice_count, sizeof *step->slices, by_group);
    step->group_count = 0;
    for (int i = 0; i < step->slice_count; i++)
        if (i == 0 || step->slices[i].group != step->slices[i - 1].group)
            step->group_starts[step->group_count++] = (uint8_t)i;
    step->group_starts[step->group_count] = (uint8_t)step->slice_count;
}

static void sum_step(Launcher *launcher)
{
    GpuStep *step = &launcher->step;
    group_slices(step);
    start_timing(launcher);
    if (is_centred(step->route)) {
        launch(launcher, STAGE_SUM);
        launch(launcher, STAGE_SLICES);
        launch(launcher, STAGE_MEANS);
    }
    if (step->route == ROUTE_DIGITS) {
        launch(launcher, STAGE_REMAINDERS);
        launch(launcher, STAGE_JUDGE);
    }
    launch(launcher, STAGE_GATHER);
    // The panels start at the bottom of the triangle, so that the widest comes first and is a whole one.
    for (int32_t end = step->side; end > 0; end = step->panel_first) {
        step->panel_rows = (int32_t)min64(launcher->layout->panel_rows, end);
        step->panel_first = end - step->panel_rows;
        const bool widest = end == step->side; // it is timed together with the stages above
        if (!widest)
            start_timing(launcher);
        multiply_panel(launcher);
        launch(launcher, STAGE_FOLD);
        stop_timing(launcher, widest);
    }
}

// A batched product needs its slices' weights evenly spaced. That holds for the slices of one group, and for
// one slice of each column.
static void multiply_weights(Launcher *launcher)
{
    const GpuStep *step = &launcher->step;
    const StepSlice *slices = step->slices;
    channel_note(launcher->channel, "projecting pixels");
    for (int first = 0, end; first < step->slice_count; first = end) {
        const int64_t rise =
            first + 1 < step->slice_count ? slices[first + 1].group - slices[first].group : 0;
        for (end = first + 1; end < step->slice_count && slices[end].group - slices[end - 1].group == rise;)
            end++;
        Gemm gemm = {.type = GEMM_DOUBLE,
                     .transpose_a = is_by_pixel(step),
                     .m = step->length,
                     .n = (int)step->shape.rows,
                     .k = step->bands,
                     .batch = end - first,
                     .a = (const double *)step->matrix + (int64_t)first * step->side * step->length,
                     .b = model_of(step, slices[first].group).weights,
                     .c = (double *)step->products + (int64_t)first * step->shape.rows * step->length,
                     .a_lead = is_by_pixel(step) ? step->side : step->length,
                     .b_lead = step->bands,
                     .a_stride = (int64_t)step->side * step->length,
                     .b_stride = rise * model_size(step),
                     .c_stride = step->shape.rows * step->length};
        // The upper rows of a triangle have no weight for the later bands.
        const bool in_panels = step->shape.form == WEIGHTS_TRIANGULAR && launcher->layout->narrow_panels;
        for (int64_t done = 0; done < step->shape.rows; done += gemm.n) {
            gemm.n = (int)(in_panels ? min64(launcher->layout->panel_rows, step->shape.rows - done)
                                     : step->shape.rows);
            gemm.k = in_panels ? (int)done + gemm.n : step->bands;
            CALL(launcher->channel, gemm, &gemm);
            gemm.b = (const double *)gemm.b + (int64_t)gemm.n * step->bands;
            gemm.c = (double *)gemm.c + (int64_t)gemm.n * step->length;
        }
    }
}

static void project_step(Launcher *launcher)
{
    start_timing(launcher);
    if (launcher->step.route == ROUTE_FEW_ROWS) {
        launch(launcher, STAGE_WEIGH);
    } else {
        launch(launcher, STAGE_GATHER);
        if (launcher->step.shape.form != WEIGHTS_DIAGONAL)
            multiply_weights(launcher);
    }
    launch(launcher, STAGE_SCORE);
    stop_timing(launcher, true);
}

// Cuts a typical run into even slices. Lengths are rounded, as cuBLAS may load a kernel for each new one.
static int32_t slice_length(const Launcher *launcher, int64_t run_pixels)
{
    const int64_t allowed = launcher->pacer.allowed - SLICE_COST, spare = is_centred(launcher->step.route);
    const int64_t most =
        min64(launcher->layout->longest_slice, allowed >= 128 ? allowed / 128 * 128 : allowed / 16 * 16);
    const int64_t even = divide_up(run_pixels, divide_up(run_pixels, most - spare)) + spare;
    if (even <= 128)
        return (int32_t)round_up(even, SHORTEST_SLICE);
    return (int32_t)round_up(even, even <= 256 ? 64 : 128);
}

void launcher_step(Launcher *launcher, Backlog *backlog)
{
    GpuStep *step = &launcher->step;
    const CardLayout *layout = launcher->layout;
    step->length = slice_length(launcher, backlog->mean_count);
    const int64_t most = min64(min64(layout->most_slices, layout->most_pixels / step->length),
                               launcher->pacer.allowed / (step->length + SLICE_COST));
    for (step->slice_count = 0; step->slice_count < most && backlog->next < backlog->end;
         step->slice_count++) {
        StepSlice *run = backlog->next, *slice = &step->slices[step->slice_count];
        *slice = *run;
        slice->count = (int32_t)min64(step->length - is_centred(step->route), run->count);
        slice->before = launcher->counts[run->group];
        launcher->counts[run->group] += slice->count;
        run->first += (uint32_t)slice->count;
        run->count -= slice->count;
        if (run->count == 0)
            backlog->next++;
    }
    step->bands_adjoin = step->slices[0].band_stride == 1;
    if (is_projection(step->route))
        project_step(launcher);
    else
        sum_step(launcher);
}
