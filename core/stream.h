// Workers that read blocks, screen them and hand them to a back end.
#pragma once

#include "core/intake.h"

// Takes a projection's scores in BSQ order, NaN where a pixel has none. Called by several workers at once.
typedef struct {
    bool (*write)(void *user, Window window, const float *scores, Error *error);
    void *user;
} Sink;

// Called on the caller's thread, many times a second. Returning false stops the run.
typedef struct {
    bool (*go_on)(void *user, int64_t pixels_done);
    void *user;
} Watcher;

typedef struct {
    Selection selection;
    Task task;
    Plan plan;
    Backend *backend;
    // Grows as blocks are read. Bands that are already live in it are required of every pixel.
    Tally *tally;
    Sink sink;
    Watcher watcher;
    bool resumable; // when stopped, finish the lines that were begun
    bool survey;    // only find the live bands: add nothing, and end once all of them are
} StreamSetup;

typedef struct {
    int64_t lines; // from the window's first, all added; on a failure, only if stopped and resumable
    int64_t bytes;
    int64_t pixels; // handed to the back end
} Streamed;

typedef struct Stream Stream;

// Apart from what the back end takes.
int64_t stream_bytes(const Selection *selection, const Task *task, const Plan *plan);

Stream *stream_open(const StreamSetup *setup, Error *error);
// Takes `window` from the top, and returns after about `max_blocks` blocks or at its end. Being stopped is
// STATUS_CANCELLED.
bool stream_run(Stream *stream, Window window, int64_t max_blocks, Streamed *streamed, Error *error);
void stream_close(Stream *stream); // takes NULL
