#include "lib/raster.h"

#include "core/samples.h"

#include <string.h>

enum { PIXELS_AT_ONCE = 16 }; // their values stay in the cache while each band is written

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
    for (int64_t first = 0; bands > 4 && first < pixels; first += PIXELS_AT_ONCE)
        for (int64_t band = 0; band < bands; band++)
            for (int64_t pixel = first; pixel < min64(first + PIXELS_AT_ONCE, pixels); pixel++)
                to[pixel * bands + band] = from[band * plane + pixel];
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
    for (int64_t line = 0; line < window.lines; line++) {
        const int64_t start =
            (window.line + line - whole.line) * whole.samples + window.sample - whole.sample;
        const float *from = scores + line * window.samples;
        float *to = raster->values + start * bands;
        interleave(from, plane, window.samples, bands, to);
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
