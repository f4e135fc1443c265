#include "lib/raster.h"

#include "core/samples.h"

#include <string.h>

enum { TILE = 4, PIXELS_AT_ONCE = 64 }; // The values of so many pixels stay in the cache.
typedef float Quad __attribute__((vector_size(TILE * sizeof(float))));

static bool begin(Sink *sink, const RasterLayout *layout, Error *error)
{
    CallerRaster *raster = (CallerRaster *)sink;
    raster->window = layout->window;
    raster->bands = layout->bands;
    if (!raster->values) // a second attempt, after a GPU has failed, writes to the same place
        raster->values = raster->allocate(raster->user, layout->window.lines, layout->window.samples,
                                          layout->bands, layout->band_names);
    if (raster->on_card) {
        const int64_t pixel_bytes = layout->bands * (int64_t)sizeof(float);
        raster->place.first = (const char *)raster->values;
        raster->place.steps = (Strides){layout->window.samples * pixel_bytes, pixel_bytes, sizeof(float)};
        sink->on_card = (CardWindow){&raster->place, .window = layout->window};
    }
    return raster->values || FAIL(error, STATUS_MEMORY, "out of memory for the result");
}

static inline ALWAYS_INLINE void interleave_few(const float *restrict from, int64_t plane, int64_t pixels,
                                                int64_t bands, float *restrict to)
{
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        for (int64_t band = 0; band < bands; band++)
            to[pixel * bands + band] = from[band * plane + pixel];
}

// Interleaves four bands of four pixels.
static inline ALWAYS_INLINE void transpose_tile(const float *from, int64_t plane, int64_t bands, float *to)
{
    Quad rows[TILE];
    for (int band = 0; band < TILE; band++)
        memcpy(&rows[band], from + band * plane, sizeof(Quad));
    for (int round = 0; round < 2; round++) {
        const Quad mixed[] = {__builtin_shufflevector(rows[0], rows[2], 0, 4, 1, 5),
                              __builtin_shufflevector(rows[0], rows[2], 2, 6, 3, 7),
                              __builtin_shufflevector(rows[1], rows[3], 0, 4, 1, 5),
                              __builtin_shufflevector(rows[1], rows[3], 2, 6, 3, 7)};
        memcpy(rows, mixed, sizeof rows);
    }
    for (int pixel = 0; pixel < TILE; pixel++)
        memcpy(to + pixel * bands, &rows[pixel], sizeof(Quad));
}

// The last tile of a pixel's bands overlaps the one before it.
static inline ALWAYS_INLINE void interleave_many(const float *from, int64_t plane, int64_t pixels,
                                                 int64_t bands, float *to)
{
    const int64_t tiled = pixels / TILE * TILE;
    for (int64_t first = 0; first < tiled; first += PIXELS_AT_ONCE)
        for (int64_t next = 0; next < bands; next += TILE) {
            const int64_t band = min64(next, bands - TILE), end = min64(first + PIXELS_AT_ONCE, tiled);
            for (int64_t pixel = first; pixel < end; pixel += TILE)
                transpose_tile(from + band * plane + pixel, plane, bands, to + pixel * bands + band);
        }
    interleave_few(from + tiled, plane, pixels - tiled, bands, to + tiled * bands);
}

// A constant number of bands lets the compiler shuffle whole vectors.
VECTORISED static void interleave(const float *from, int64_t plane, int64_t pixels, int64_t bands, float *to)
{
    if (bands == 1)
        memcpy(to, from, (size_t)pixels * sizeof *to);
    else if (bands == 2)
        interleave_few(from, plane, pixels, 2, to);
    else if (bands == 3)
        interleave_few(from, plane, pixels, 3, to);
    else if (bands == 4)
        interleave_few(from, plane, pixels, 4, to);
    else
        interleave_many(from, plane, pixels, bands, to);
}

static bool write_window(Sink *sink, Window window, const float *scores, Error *error)
{
    const CallerRaster *raster = (const CallerRaster *)sink;
    if (raster->on_card)
        return FAIL(error, STATUS_OPTIONS,
                    "⟦--best⟧, labels of classes and scores in several turns are made on the host; copy the "
                    "pixels there first, or add ⟦--output⟧");
    const Window whole = raster->window;
    const int64_t bands = raster->bands, plane = window.lines * window.samples;
    // Whole lines follow each other.
    const int64_t run = window.samples == whole.samples ? window.lines : 1;
    for (int64_t line = 0; line < window.lines; line += run) {
        const int64_t start =
            (window.line + line - whole.line) * whole.samples + window.sample - whole.sample;
        interleave(scores + line * window.samples, plane, run * window.samples, bands,
                   raster->values + start * bands);
    }
    return true;
}

CallerRaster caller_raster(hsicov_allocator allocate, void *user, const CardArray *pixels)
{
    return (CallerRaster){.sink = {.begin = begin, .write = write_window, .in_memory = true},
                          .allocate = allocate,
                          .user = user,
                          .on_card = pixels,
                          .place = pixels ? *pixels : (CardArray){0}};
}
