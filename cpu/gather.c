#include "core/samples.h"
#include "cpu/routes.h"

// `count` adjacent values, less one origin or, with a step of 1, each less its own.
static inline ALWAYS_INLINE void convert_as(SampleType type, const Block *block, int64_t at, int64_t count,
                                            const double *restrict origin, int64_t origin_step,
                                            double *restrict out)
{
    const void *values = block->values;
    const int64_t neighbour = block->neighbour;
    if (neighbour)
        for (int64_t i = 0; i < count; i++)
            out[i] = observation_minus(values, type, at + i, neighbour, origin[i * origin_step]);
    else
        for (int64_t i = 0; i < count; i++)
            out[i] = sample_minus(values, type, at + i, origin[i * origin_step]);
}

static inline ALWAYS_INLINE void gather_as(SampleType type, const Block *block, int64_t bands,
                                           const uint32_t *pixels, int64_t count, const double *origin,
                                           PixelMatrix matrix)
{
    if (block->strides.band == 1) {
        for (int64_t p = 0; p < count; p++)
            convert_as(type, block, pixels[p], bands, origin, 1, matrix.values + p * matrix.pixel_step);
        return;
    }
    for (int64_t p = 0, length; p < count; p += length) {
        length = adjacent_pixels(pixels + p, count - p);
        for (int64_t band = 0; band < bands; band++) {
            const int64_t at = pixels[p] + band * block->strides.band;
            double *out = matrix.values + band * matrix.band_step + p;
            // Columns and scattered masks have lone pixels, which are not worth a vector loop's start.
            if (length == 1)
                *out = observation_minus(block->values, type, at, block->neighbour, origin[band]);
            else
                convert_as(type, block, at, length, origin + band, 0, out);
        }
    }
}

VECTORISED static void fill(const Task *task, const Block *block, const uint32_t *pixels, int64_t count,
                            const double *origin, PixelMatrix matrix)
{
    // The usual types get loops of their own.
    if (task->type == TYPE_FLOAT32)
        gather_as(TYPE_FLOAT32, block, task->bands, pixels, count, origin, matrix);
    else if (task->type == TYPE_FLOAT64)
        gather_as(TYPE_FLOAT64, block, task->bands, pixels, count, origin, matrix);
    else if (task->type == TYPE_INT16)
        gather_as(TYPE_INT16, block, task->bands, pixels, count, origin, matrix);
    else if (task->type == TYPE_UINT16)
        gather_as(TYPE_UINT16, block, task->bands, pixels, count, origin, matrix);
    else
        gather_as(task->type, block, task->bands, pixels, count, origin, matrix);
}

PixelMatrix gather(const Task *task, const Block *block, const uint32_t *pixels, int64_t count,
                   const double *origin, double *values, int64_t room)
{
    const bool planar = block->strides.band != 1;
    PixelMatrix matrix = {.pixel_step = planar ? 1 : task->bands, .band_step = planar ? room : 1};
    matrix.values = values;
    fill(task, block, pixels, count, origin, matrix);
    return matrix;
}
