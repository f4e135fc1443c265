#include "io/raster/score_file.h"

#include <math.h>

enum { PIECE_SAMPLES = 4096 };

Plane score_file_plane(const ScoreFile *scores, int64_t band)
{
    const int64_t size = sizeof(float);
    return (Plane){scores->file, scores->window, band * scores->window.lines * scores->window.samples * size,
                   size};
}

// The part of one of the window's lines that starts `done` samples in.
static Window piece_of(Window window, int64_t line, int64_t done)
{
    return (Window){window.line + line, 1, window.sample + done, min64(PIECE_SAMPLES, window.samples - done)};
}

static bool overlay(const Plane *plane, Window window, const float *values, Error *error)
{
    float merged[PIECE_SAMPLES];
    for (int64_t line = 0; line < window.lines; line++)
        for (int64_t done = 0; done < window.samples; done += PIECE_SAMPLES) {
            const Window piece = piece_of(window, line, done);
            if (!plane_read(plane, piece, merged, error))
                return false;
            for (int64_t i = 0; i < piece.samples; i++, values++)
                merged[i] = isnan(*values) ? merged[i] : *values;
            if (!plane_write(plane, piece, merged, error))
                return false;
        }
    return true;
}

static bool write_window(Sink *sink, Window window, const float *values, Error *error)
{
    const ScoreFile *scores = (const ScoreFile *)sink;
    for (int64_t band = 0; band < scores->bands; band++, values += window.lines * window.samples) {
        const Plane plane = score_file_plane(scores, band);
        const bool written = scores->overlays ? overlay(&plane, window, values, error)
                                              : plane_write(&plane, window, values, error);
        if (!written)
            return false;
    }
    return true;
}

bool score_file_open(ScoreFile *scores, Window window, int64_t bands, const Sink *next, Error *error)
{
    *scores =
        (ScoreFile){.sink.write = write_window,
                    .window = window,
                    .bands = bands,
                    .file = next->beside ? staged_open(next->beside, error) : staged_open_temporary(error)};
    return scores->file && staged_reserve(scores->file, score_file_plane(scores, bands).start, error);
}

bool score_file_read(const ScoreFile *scores, int64_t band, Window window, float *values, Error *error)
{
    const Plane plane = score_file_plane(scores, band);
    return plane_read(&plane, window, values, error);
}

bool score_file_pass_on(const ScoreFile *scores, Sink *next, Error *error)
{
    float values[PIECE_SAMPLES];
    for (int64_t line = 0; line < scores->window.lines; line++)
        for (int64_t done = 0; done < scores->window.samples; done += PIECE_SAMPLES) {
            const Window piece = piece_of(scores->window, line, done);
            if (!score_file_read(scores, 0, piece, values, error) || !next->write(next, piece, values, error))
                return false;
        }
    return true;
}

void score_file_close(ScoreFile *scores)
{
    staged_close(scores->file);
    scores->file = NULL;
}
