#include "lib/raster.h"

enum { PIXELS_AT_ONCE = 16 }; // their values stay in the cache while each band is written

static bool begin(Sink *sink, const RasterLayout *layout, Error *error)
{
    CallerRaster *raster = (CallerRaster *)sink;
    raster->window = layout->window;
    raster->bands = layout->bands;
    if (!raster->values) // a second attempt, after a GPU has failed, writes to the same place
        raster->values = raster->allocate(raster->user, layout->window.lines, layout->window.samples,
                                          layout->bands, layout->band_names);
    return raster->values || FAIL(error, STATUS_MEMORY, "out of memory for the result");
}

static bool write_window(Sink *sink, Window window, const float *scores, Error *error)
{
    (void)error;
    const CallerRaster *raster = (const CallerRaster *)sink;
    const Window whole = raster->window;
    const int64_t bands = raster->bands, plane = window.lines * window.samples;
    for (int64_t line = 0; line < window.lines; line++) {
        const int64_t start =
            (window.line + line - whole.line) * whole.samples + window.sample - whole.sample;
        const float *from = scores + line * window.samples;
        float *to = raster->values + start * bands;
        for (int64_t first = 0; first < window.samples; first += PIXELS_AT_ONCE) {
            const int64_t end = min64(first + PIXELS_AT_ONCE, window.samples);
            for (int64_t band = 0; band < bands; band++)
                for (int64_t sample = first; sample < end; sample++)
                    to[sample * bands + band] = from[band * plane + sample];
        }
    }
    return true;
}

CallerRaster caller_raster(hsicov_allocator allocate, void *user)
{
    return (CallerRaster){
        .sink = {.begin = begin, .write = write_window}, .allocate = allocate, .user = user};
}
