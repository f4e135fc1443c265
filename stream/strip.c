#include "stream/strip.h"

#include "base/pages.h"
#include "core/samples.h"

#include <string.h>

enum { VECTOR_OVERRUN = 64, TILE = 8 };

typedef uint32_t Row __attribute__((vector_size(32), aligned(4), may_alias));

// Eight samples of eight bands, of four bytes each. Each round interleaves rows that lie half the tile apart.
static inline ALWAYS_INLINE void transpose_tile(const char *in, int64_t band_bytes, char *out,
                                                int64_t column_bytes)
{
    Row rows[TILE], mixed[TILE];
    for (int i = 0; i < TILE; i++)
        rows[i] = *(const Row *)(in + i * band_bytes);
    for (int round = 0; round < 3; round++) {
        for (int64_t i = 0; i < TILE / 2; i++) {
            mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
            mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
        }
        memcpy(rows, mixed, sizeof rows);
    }
    for (int i = 0; i < TILE; i++)
        *(Row *)(out + i * column_bytes) = rows[i];
}

// Copies one line whose samples are adjacent. A constant `size` makes each copy one instruction.
static inline ALWAYS_INLINE void transpose_line(const Strip *strip, const Block *block, const char *in,
                                                char *out, int64_t size)
{
    const int64_t samples = block->window.samples, bands = strip->bands;
    const int64_t band_bytes = block->strides.band * size, column_bytes = strip->window.lines * bands * size;
    if (size == 4 && samples >= TILE && bands >= TILE) {
        // The last tile each way overlaps the one before it.
        for (int64_t next_sample = 0; next_sample < samples; next_sample += TILE)
            for (int64_t next_band = 0; next_band < bands; next_band += TILE) {
                const int64_t sample = min64(next_sample, samples - TILE),
                              band = min64(next_band, bands - TILE);
                transpose_tile(in + band * band_bytes + sample * size, band_bytes,
                               out + sample * column_bytes + band * size, column_bytes);
            }
        return;
    }
    for (int64_t sample = 0; sample < samples; sample++)
        for (int64_t band = 0; band < bands; band++)
            memcpy(out + sample * column_bytes + band * size, in + band * band_bytes + sample * size,
                   (size_t)size);
}

VECTORISED static void copy_line(const Strip *strip, const Block *block, const char *in, char *out)
{
    const int64_t pixel_bytes = strip->bands * strip->value_bytes;
    if (block->strides.band == 1)
        for (int64_t sample = 0; sample < block->window.samples; sample++)
            memcpy(out + sample * strip->window.lines * pixel_bytes, in + sample * pixel_bytes,
                   (size_t)pixel_bytes);
    else if (strip->value_bytes == 1)
        transpose_line(strip, block, in, out, 1);
    else if (strip->value_bytes == 2)
        transpose_line(strip, block, in, out, 2);
    else if (strip->value_bytes == 4)
        transpose_line(strip, block, in, out, 4);
    else
        transpose_line(strip, block, in, out, 8);
}

static bool take(Work *work, int worker, const Block *block, const int32_t *groups, Error *error)
{
    (void)worker;
    (void)groups;
    (void)error;
    // The values of invalid pixels are kept too, as a dead element of the detector may be all that they lack.
    if (!block->values)
        return true;
    const Strip *strip = (const Strip *)work;
    const int64_t lines = strip->window.lines, size = strip->value_bytes;
    const int64_t corner =
        (block->window.sample - strip->window.sample) * lines + block->window.line - strip->window.line;
    for (int64_t line = 0; line < block->window.lines; line++)
        copy_line(strip, block, (const char *)block->values + line * block->strides.line * size,
                  strip->values + (corner + line) * strip->bands * size);
    if (!block->pixel_count)
        return true;
    const uint32_t line_stride = (uint32_t)block->strides.line,
                   sample_stride = (uint32_t)block->strides.sample;
    for (const Run *run = block->runs; run < block->runs + block->run_count; run++)
        for (int64_t i = run->first; i < run->first + run->count; i++) {
            const uint32_t at = block->pixels[i];
            strip->groups[corner + at % line_stride / sample_stride * lines + at / line_stride] =
                (int32_t)run->group;
        }
    return true;
}

Strip strip_of(int64_t bands, SampleType type)
{
    const Work work = {
        "reading a strip", {.kind = TASK_READ, .bands = bands, .type = type}, &reading_only, .take = take};
    return (Strip){work, .bands = bands, .value_bytes = type_bytes(type)};
}

int64_t strip_bytes(const Strip *strip, int64_t pixels)
{
    return pixels * (strip->bands * strip->value_bytes + (int64_t)sizeof *strip->groups);
}

bool strip_allocate(Strip *strip, int64_t pixels, Arena *arena, Error *error)
{
    const int64_t bytes = pixels * strip->bands * strip->value_bytes + VECTOR_OVERRUN;
    strip->values = arena_alloc(arena, bytes, 1, error);
    strip->groups = arena_alloc(arena, pixels, sizeof *strip->groups, error);
    if (!strip->values || !strip->groups)
        return false;
    pages_prefer_huge(strip->values, bytes);
    return true;
}

void strip_move(Strip *strip, Window window)
{
    strip->window = window;
    for (int64_t i = 0; i < window.lines * window.samples; i++)
        strip->groups[i] = NOT_CHOSEN;
}

Block strip_block(const Strip *strip, Window window, int64_t live_bands, uint32_t *pixels, Run *run)
{
    const int64_t first = (window.sample - strip->window.sample) * window.lines;
    *run = (Run){0};
    for (int64_t i = 0; i < window.samples * window.lines; i++)
        if (strip->groups[first + i] != NOT_CHOSEN)
            pixels[run->count++] = (uint32_t)(i * strip->bands);
    return (Block){.values = strip->values + first * strip->bands * strip->value_bytes,
                   .pixels = pixels,
                   .pixel_count = run->count,
                   .runs = run,
                   .run_count = run->count > 0,
                   .strides = {.line = strip->bands, .sample = window.lines * strip->bands, .band = 1},
                   .live_bands = live_bands,
                   .window = window};
}

void strip_keep_bands(const Strip *strip, const Block *block, const bool *kept_bands)
{
    const int64_t size = strip->value_bytes;
    char *values = strip->values + ((const char *)block->values - strip->values);
    for (int64_t i = 0; i < block->pixel_count; i++) {
        char *pixel = values + block->pixels[i] * size;
        for (int64_t band = 0, kept = 0; band < strip->bands; band++)
            if (kept_bands[band])
                memmove(pixel + kept++ * size, pixel + band * size, (size_t)size);
    }
}

void strip_place_scores(const Strip *strip, const Block *block, int64_t outputs, float *raster)
{
    const Window whole = strip->window;
    for (int64_t i = 0; i < block->pixel_count; i++) {
        const int64_t pixel = block->pixels[i] / strip->bands;
        const int64_t line = pixel % whole.lines,
                      sample = block->window.sample - whole.sample + pixel / whole.lines;
        for (int64_t output = 0; output < outputs; output++)
            raster[(output * whole.lines + line) * whole.samples + sample] =
                block->scores[i * outputs + output];
    }
}
