#include "core/samples.h"
#include "cpu/routes.h"

#include <string.h>

enum { STAGED_ROW = KERNEL_SLICE + 32 }; // no power of two, so that bands fall in different cache sets

static bool needs_staging(const Task *task)
{
    return task->kind == TASK_SUM_DIFFERENCES || type_bytes(task->type) == 1;
}

static int64_t bias_of(const Task *task)
{
    return task->type == TYPE_UINT16 && task->kind == TASK_SUM ? 32768 : 0;
}

void exact_layout(ExactRoute *route, const Task *task, const Kernel *kernel, Carver *carver)
{
    const int64_t stride = round_up(task->bands, 16), staged = needs_staging(task) ? STAGED_ROW : 0;
    route->kernel = kernel;
    route->totals.stride = stride;
    route->totals.products = carve(carver, stride * stride, sizeof(int64_t));
    route->totals.sums = carve(carver, stride, sizeof(int64_t));
    route->scratch = carve(carver, kernel->scratch_bytes(stride), 1);
    route->staged = carve(carver, staged * task->bands + 32, sizeof(int16_t));
    route->staged_pixels = carve(carver, staged, sizeof(uint32_t));
    route->difference = carve(carver, task->bands, sizeof(int32_t));
}

static inline ALWAYS_INLINE int32_t observe(SampleType type, const void *values, int64_t at,
                                            int64_t neighbour)
{
    return small_sample(values, type, at) - (neighbour ? small_sample(values, type, at + neighbour) : 0);
}

// A difference that needs 17 bits is rare, and its pixel is added on the spot. Returns whether it was.
static bool add_if_wide(const ExactRoute *route, SampleType type, const Block *block, int64_t bands,
                        int64_t at)
{
    int32_t *pixel = route->difference;
    bool wide = false;
    for (int64_t band = 0; band < bands; band++) {
        pixel[band] = observe(type, block->values, at + band * block->strides.band, block->neighbour);
        wide |= pixel[band] != (int16_t)pixel[band];
    }
    const KernelSums *totals = &route->totals;
    for (int64_t i = 0; wide && i < bands; i++) {
        totals->sums[i] += pixel[i];
        for (int64_t j = 0; j <= i; j++)
            totals->products[i * totals->stride + j] += (int64_t)pixel[i] * pixel[j];
    }
    return wide;
}

// Stages `count` adjacent values, and returns whether they all fit.
static inline ALWAYS_INLINE bool stage_row(SampleType type, const Block *block, int64_t at, int64_t count,
                                           int16_t *restrict staged)
{
    const void *values = block->values;
    const int64_t neighbour = block->neighbour;
    uint32_t reach = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t value = observe(type, values, at + i, neighbour);
        staged[i] = (int16_t)value;
        reach |= (uint32_t)(value + 32768);
    }
    return reach <= UINT16_MAX;
}

// Where a mask leaves only short runs of pixels, one loop over the list is quicker than a loop for each run.
static inline ALWAYS_INLINE void stage_scattered_bytes(SampleType type, const ExactRoute *route,
                                                       const Block *block, const Slice *slice)
{
    for (int64_t band = 0; band < slice->bands; band++)
        for (int64_t p = 0; p < slice->count; p++)
            route->staged[band * STAGED_ROW + p] = (int16_t)observe(
                type, block->values, slice->pixels[p] + band * slice->band_stride, block->neighbour);
    for (uint32_t p = 0; p < slice->count; p++)
        route->staged_pixels[p] = p;
}

static bool has_short_runs(const Slice *slice)
{
    int64_t runs = 0;
    for (int64_t p = 1; p < slice->count; p++)
        runs += slice->pixels[p] != slice->pixels[p - 1] + 1;
    return 8 * runs > slice->count;
}

// The staged slice is interleaved as the block is, so that both are walked along their rows.
static inline ALWAYS_INLINE Slice stage_as(SampleType type, const ExactRoute *route, const Block *block,
                                           const Slice *slice)
{
    const bool planar = slice->band_stride != 1;
    const int64_t bands = slice->bands, pixel_step = planar ? 1 : bands;
    Slice staged = {route->staged, route->staged_pixels, 0, bands, planar ? STAGED_ROW : 1, 0};
    if (planar && type_bytes(type) == 1 && has_short_runs(slice)) {
        stage_scattered_bytes(type, route, block, slice);
        staged.count = slice->count;
        return staged;
    }
    for (int64_t p = 0, length = 1; p < slice->count; p += length) {
        const int64_t at = slice->pixels[p];
        bool fits = true;
        if (planar) {
            length = adjacent_pixels(slice->pixels + p, slice->count - p);
            for (int64_t band = 0; band < bands; band++)
                fits &= stage_row(type, block, at + band * slice->band_stride, length,
                                  route->staged + band * STAGED_ROW + p);
        } else {
            fits = stage_row(type, block, at, bands, route->staged + p * bands);
        }
        for (int64_t i = p; i < p + length; i++)
            if (fits || !add_if_wide(route, type, block, bands, slice->pixels[i]))
                route->staged_pixels[staged.count++] = (uint32_t)(i * pixel_step);
    }
    return staged;
}

VECTORISED static Slice stage(const ExactRoute *route, SampleType type, const Block *block,
                              const Slice *slice)
{
    if (type == TYPE_UINT8)
        return stage_as(TYPE_UINT8, route, block, slice);
    if (type == TYPE_INT8)
        return stage_as(TYPE_INT8, route, block, slice);
    if (type == TYPE_UINT16)
        return stage_as(TYPE_UINT16, route, block, slice);
    return stage_as(TYPE_INT16, route, block, slice);
}

void exact_add(ExactRoute *route, const Task *task, const Block *block, Run run)
{
    const int64_t length = slice_length(run.count, KERNEL_SLICE, 64);
    for (int64_t done = 0; done < run.count; done += length) {
        Slice slice = {.values = block->values,
                       .pixels = block->pixels + run.first + done,
                       .count = min64(length, run.count - done),
                       .bands = task->bands,
                       .band_stride = block->strides.band,
                       .flip = bias_of(task) ? INT16_MIN : 0};
        if (needs_staging(task))
            slice = stage(route, task->type, block, &slice);
        if (slice.count)
            route->kernel->add(&slice, route->scratch, &route->totals);
    }
    route->count += run.count;
}

void exact_drain_rows(const ExactRoute *route, const Task *task, int64_t first, int64_t end, Moments *moments)
{
    const KernelSums *totals = &route->totals;
    const int64_t bias = bias_of(task), *sums = totals->sums;
    for (int64_t i = first; i < end; i++) {
        int64_t *products = totals->products + i * totals->stride;
        if (moments) {
            Cell *row = moments_row(moments, i);
            const int64_t sum = sums[i] + route->count * bias;
            for (int64_t j = 0; j <= i; j++)
                row[j].exact += products[j] + bias * (sum + sums[j]);
        }
        // The kernels write whole tiles, so clear past the diagonal too.
        memset(products, 0, (size_t)round_up(i + 1, 16) * sizeof *products);
    }
}

void exact_drain_sums(ExactRoute *route, const Task *task, Moments *moments)
{
    int64_t *sums = route->totals.sums;
    if (moments) {
        Cell *row = moments_row(moments, task->bands);
        for (int64_t i = 0; i < task->bands; i++)
            row[i].exact += sums[i] + route->count * bias_of(task);
        row[task->bands].exact += route->count;
    }
    memset(sums, 0, (size_t)route->totals.stride * sizeof *sums);
    route->count = 0;
}
