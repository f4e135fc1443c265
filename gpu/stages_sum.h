// The stages that centre slices, turn them into matrices, and fold their products into the moments.
#pragma once

#include "gpu/stages_digits.h"

// Calls `function` with the step's type, as a constant if it is a common one. The loads of a run then need no
// branch between them, and their delays overlap.
#define FOR_TYPE(step, function, ...)                                                                        \
    do {                                                                                                     \
        if ((step)->type == TYPE_INT16)                                                                      \
            function(TYPE_INT16, step, __VA_ARGS__);                                                         \
        else if ((step)->type == TYPE_UINT16)                                                                \
            function(TYPE_UINT16, step, __VA_ARGS__);                                                        \
        else if ((step)->type == TYPE_FLOAT32)                                                               \
            function(TYPE_FLOAT32, step, __VA_ARGS__);                                                       \
        else                                                                                                 \
            function((step)->type, step, __VA_ARGS__);                                                       \
    } while (0)

// Observes the pixels first, first + spacing and so on. Past the end of the slice, it takes the last again.
PORTABLE ALWAYS_INLINE void observe_run(SampleType type, const GpuStep *step, StepSlice slice, int32_t first,
                                        int32_t spacing, int32_t band, double origin,
                                        double values[GATHERED_RUN])
{
    const int32_t last = slice.count - 1;
    if (slice.neighbour) {
        UNROLLED
        for (int32_t i = 0; i < GATHERED_RUN; i++)
            values[i] =
                observe(step, slice, first + i * spacing < last ? first + i * spacing : last, band, origin);
        return;
    }
    UNROLLED
    for (int32_t i = 0; i < GATHERED_RUN; i++) {
        const int64_t at =
            value_index(step, slice, first + i * spacing < last ? first + i * spacing : last, band);
        values[i] = sample_minus(values_of(step, slice), type, at, origin);
    }
}

PORTABLE ALWAYS_INLINE void sum_chunk(SampleType type, const GpuStep *step, int32_t band, int32_t chunk,
                                      int32_t index)
{
    const StepSlice slice = step->slices[index];
    const double origin = observe(step, slice, 0, band, 0);
    const bool needs_reach = step->route != ROUTE_DOUBLE;
    ChunkSum total = {0, 0, 0};
    for (int32_t first = chunk * CHUNK; first < (chunk + 1) * CHUNK; first += GATHERED_RUN) {
        double values[GATHERED_RUN];
        observe_run(type, step, slice, first, 1, band, origin, values);
        UNROLLED
        for (int32_t i = 0; i < GATHERED_RUN; i++)
            total.sum += first + i < slice.count ? values[i] : 0;
        if (!needs_reach)
            continue;
        UNROLLED
        for (int32_t i = 0; i < GATHERED_RUN; i++) {
            total.lowest = fmin(total.lowest, values[i]);
            total.highest = fmax(total.highest, values[i]);
        }
    }
    step->chunks[((int64_t)index * chunk_count(step) + chunk) * step->bands + band] = total;
}

// The total takes the place of the slice's first chunk.
PORTABLE void sum_slice(const GpuStep *step, int32_t band, int64_t index)
{
    ChunkSum total = {0, 0, 0};
    PARTLY_UNROLLED
    for (int32_t chunk = 0; chunk < chunk_count(step); chunk++) {
        const ChunkSum part = step->chunks[(index * chunk_count(step) + chunk) * step->bands + band];
        total.sum += part.sum;
        total.lowest = fmin(total.lowest, part.lowest);
        total.highest = fmax(total.highest, part.highest);
    }
    step->chunks[index * chunk_count(step) * step->bands + band] = total;
}

PORTABLE void join_means(const GpuStep *step, int32_t band, int32_t group)
{
    for (int64_t index = step->group_starts[group]; index < step->group_starts[group + 1]; index++) {
        const StepSlice slice = step->slices[index];
        const ChunkSum total = step->chunks[index * chunk_count(step) * step->bands + band];
        Centre centre = {observe(step, slice, 0, band, 0), total.sum / slice.count, 0};
        Cell *mean = step->cells + slice.group * cell_count(step->bands) + cell_index(step->bands, band);
        centre.gap = cell_join_mean(mean, slice.before, centre.origin, centre.offset, slice.count);
        // Products that would underflow float32 are made infinite, so that the finished matrix is refused.
        if (step->route == ROUTE_SINGLE &&
            underflows_single(centre.origin, fmax(total.highest, -total.lowest)))
            centre.gap = INFINITY;
        step->centres[index * step->bands + band] = centre;
        if (step->route == ROUTE_DIGITS)
            choose_grid(step, band, index, centre, total);
    }
}

// One digit of each of a run's pixels, which are stored by one instruction.
typedef struct __attribute__((aligned(GATHERED_RUN), may_alias)) {
    uint32_t words[GATHERED_RUN / 4];
} DigitRun;

PORTABLE ALWAYS_INLINE void gather_integers(SampleType type, const GpuStep *step, int32_t run, int32_t band,
                                            int32_t index)
{
    const StepSlice slice = step->slices[index];
    const void *block = values_of(step, slice);
    const int32_t first = run * GATHERED_RUN, last = slice.count - 1, read = band < step->bands ? band : 0;
    int32_t values[GATHERED_RUN];
    UNROLLED
    for (int32_t i = 0; i < GATHERED_RUN; i++)
        values[i] =
            small_sample(block, type, value_index(step, slice, first + i < last ? first + i : last, read)) -
            step->bias;
    if (slice.neighbour) {
        UNROLLED
        for (int32_t i = 0; i < GATHERED_RUN; i++)
            values[i] -= small_sample(block, type,
                                      value_index(step, slice, first + i < last ? first + i : last, read) +
                                          slice.neighbour);
    }
    UNROLLED
    for (int32_t i = 0; i < GATHERED_RUN; i++)
        values[i] = first + i > last ? 0 : band < step->bands ? values[i] : band == step->bands;
    int8_t *row = (int8_t *)step->matrix + ((int64_t)index * step->side + band) * step->digits * step->length;
    for (int64_t digit = 0; digit < step->digits; digit++) {
        DigitRun bytes = {{0, 0, 0, 0}};
        UNROLLED
        for (int32_t i = 0; i < GATHERED_RUN; i++) {
            bytes.words[i / 4] |= ((uint32_t)values[i] & 255) << i % 4 * 8;
            values[i] = (values[i] + 128) >> 8;
        }
        ((DigitRun *)(row + digit * step->length))[run] = bytes;
    }
}

// A run's pixels are spread over the slice, so that neighbouring runs have neighbouring pixels.
PORTABLE ALWAYS_INLINE void gather_reals(SampleType type, const GpuStep *step, int32_t run, int32_t band,
                                         int32_t index)
{
    const StepSlice slice = step->slices[index];
    const int32_t runs = step->length / GATHERED_RUN, last = slice.count - 1,
                  read = band < step->bands ? band : 0;
    Centre centre = {0, 0, 0};
    if (is_centred(step->route))
        centre = step->centres[(int64_t)index * step->bands + read];
    else if (step->route == ROUTE_PROJECT)
        centre.origin = step->models[slice.group * model_size(step) + read];
    double values[GATHERED_RUN];
    observe_run(type, step, slice, run, runs, read, centre.origin, values);
    const bool by_pixel = is_by_pixel(step) || step->route == ROUTE_DIGITS;
    const int64_t start =
        (int64_t)index * step->side * step->length + (by_pixel ? band : (int64_t)band * step->length);
    UNROLLED
    for (int32_t i = 0; i < GATHERED_RUN; i++) {
        const int32_t p = run + i * runs;
        double value = p <= last ? values[i] - centre.offset : p == slice.count ? centre.gap : 0;
        if (band >= step->bands)
            value = p <= last && band == step->bands;
        const int64_t at = start + (by_pixel ? p * step->side : p);
        if (step->route == ROUTE_SINGLE)
            ((float *)step->matrix)[at] = (float)value;
        else
            ((double *)step->matrix)[at] = value;
    }
}

PORTABLE bool gathers_across_bands(const GpuStep *step)
{
    return is_by_pixel(step) || (step->bands_adjoin && step->route == ROUTE_INT8);
}

PORTABLE void gather_run(const GpuStep *step, int32_t run, int32_t band, int32_t index)
{
    if (step->route == ROUTE_INT8)
        FOR_TYPE(step, gather_integers, run, band, index);
    else if (step->route != ROUTE_DIGITS || step->needs_fp64[index])
        FOR_TYPE(step, gather_reals, run, band, index);
    else
        for (int32_t p = run; p < step->length; p += step->length / GATHERED_RUN)
            gather_digits(step, p, band, index);
}

PORTABLE int64_t product_of_integers(const GpuStep *step, int64_t at, int64_t width)
{
    int64_t product = 0;
    for (int64_t i = 0; i < step->digits; i++)
        for (int64_t j = 0; j < step->digits; j++)
            product += ((const int32_t *)step->products)[at + i * width + j] * (INT64_C(1) << 8 * (i + j));
    return product;
}

PORTABLE void fold_cell(const GpuStep *step, int32_t column, int32_t panel_row, int32_t group)
{
    const int64_t row = step->panel_first + panel_row, digits = step->digits;
    const int64_t width = (step->panel_first + step->panel_rows) * digits;
    const bool whole = step->route == ROUTE_INT8 || step->route == ROUTE_FP64 || column == step->bands;
    // With floats, the last row holds the means, which join_means has already written.
    if (column > row || row > step->bands || (row == step->bands && !whole))
        return;
    const int64_t first = step->group_starts[group], end = step->group_starts[group + 1];
    int64_t exact = 0;
    double real = 0;
    for (int64_t index = first; index < end; index++) {
        const int64_t at = (index * step->panel_rows + panel_row) * digits * width + column * digits;
        if (step->route == ROUTE_INT8)
            exact += product_of_integers(step, at, width);
        else if (step->route == ROUTE_DIGITS)
            real += product_of_floats(step, index, row, column, (const int32_t *)step->products + at, width);
        else if (step->route == ROUTE_SINGLE)
            real += ((const float *)step->products)[at];
        else
            real += ((const double *)step->products)[at];
    }
    Cell *cell = step->cells + step->slices[first].group * cell_count(step->bands) + cell_index(row, column);
    if (whole)
        cell->exact += step->route == ROUTE_INT8 ? exact : (int64_t)real;
    else
        cell_add(cell, real);
}
