// Workers that read blocks, screen them, and hand each to a list of works.
#pragma once

#include "stream/loader.h"
#include "stream/work.h"

typedef enum {
    VERDICT_GO_ON,
    VERDICT_PAUSE, // finish the lines that were begun, and return
    VERDICT_CANCEL,
} Verdict;

// Called on the caller's thread, many times a second, until it has said to stop.
typedef struct {
    Verdict (*look)(void *user, int64_t pixels_done);
    void *user;
} Watcher;

// How long some pixels took, in seconds for all the workers together. Screening counts as reading.
typedef struct {
    double pixels, reading, adding;
} Pace;

typedef struct {
    Selection selection;
    Works works;
    Plan plan;
    Window window;
    Watcher watcher;
    Pace *pace; // if not NULL, is brought up to date for the watcher, and at the end
} StreamSetup;

// The figures of one call of stream_run. They mean nothing after a failure.
typedef struct {
    int64_t lines; // that every work has taken whole, or has no need of
    int64_t bytes;
} Streamed;

typedef struct Stream Stream;

// The memory that the stream and its works take, apart from their back ends.
int64_t stream_bytes(const Selection *selection, Works works, const Plan *plan);

// Begins each work.
Stream *stream_open(const StreamSetup *setup, Error *error);
// Goes on down the window. After about `max_blocks` blocks, on a pause, or at the end, it flushes each work
// and returns.
bool stream_run(Stream *stream, int64_t max_blocks, Streamed *streamed, Error *error);
void stream_close(Stream *stream); // ends each work; takes NULL
