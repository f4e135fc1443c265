#include "io/raster/overlay.h"

#include "base/numbers.h"

#include <math.h>

enum { PIECE_SAMPLES = 4096 };

// Returns the piece of one of the window's lines that starts `done` samples in.
static Window piece_of(Window window, int64_t line, int64_t done)
{
    return (Window){window.line + line, 1, window.sample + done, min64(PIECE_SAMPLES, window.samples - done)};
}

static bool write_window(Sink *sink, Window window, const float *values, Error *error)
{
    const Overlay *overlay = (const Overlay *)sink;
    if (!overlay->has_scores)
        return temp_cube_write(overlay->scores, window, values, error);
    float merged[PIECE_SAMPLES];
    for (int64_t line = 0; line < window.lines; line++)
        for (int64_t done = 0; done < window.samples; done += PIECE_SAMPLES) {
            const Window piece = piece_of(window, line, done);
            if (!temp_cube_read(overlay->scores, piece, merged, error))
                return false;
            for (int64_t i = 0; i < piece.samples; i++, values++)
                merged[i] = isnan(*values) ? merged[i] : *values;
            if (!temp_cube_write(overlay->scores, piece, merged, error))
                return false;
        }
    return true;
}

bool overlay_open(Overlay *overlay, Window window, const Sink *next, Error *error)
{
    const TempLayout layout = {{.type = TYPE_FLOAT32}, window, .bands = 1, .beside = next->beside};
    *overlay = (Overlay){.sink.write = write_window, .scores = temp_cube_open(&layout, error)};
    return overlay->scores;
}

bool overlay_pass_on(const Overlay *overlay, Sink *next, Error *error)
{
    const Window window = overlay->scores->window;
    float values[PIECE_SAMPLES];
    for (int64_t line = 0; line < window.lines; line++)
        for (int64_t done = 0; done < window.samples; done += PIECE_SAMPLES) {
            const Window piece = piece_of(window, line, done);
            if (!temp_cube_read(overlay->scores, piece, values, error) ||
                !next->write(next, piece, values, error))
                return false;
        }
    return true;
}

void overlay_close(Overlay *overlay)
{
    temp_cube_close(overlay->scores);
    overlay->scores = NULL;
}
