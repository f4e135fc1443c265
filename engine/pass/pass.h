// One reading of a window of a cube: a task on a back end, with progress, cancellation and timing.
#pragma once

#include "engine/context.h"

typedef struct {
    // What pass_prepare takes, and what it gives.
    PlanRequest request;
    WorkLeft left; // if it is movable, the pass ends early once the GPU should take over
    Backend *backend;
    Plan plan;

    // What pass_run takes. It reads only the columns of `window` that the groups lie in.
    Window window;
    ProgressSpan span;
    PixelCounts *counts;
    Moments *totals;           // for sums
    PixelCounts *noise_counts; // if the request has noise, with the totals of its one group
    Moments *noise_totals;
    // Where the totals are of scaled values: what turns the cube's stored values into those. Otherwise NULL.
    const SumsHeader *stored;
    const Projection *projections; // for TASK_PROJECT, with the sink
    Sink *sink;
    bool finds_live_bands; // and sets only those and their marks, in `counts`
    // If set, it is told from time to time, and on cancellation, how many more lines are in the totals.
    bool (*reached)(void *user, int64_t lines, bool stopping, Error *error);
    void *user;

    // What pass_run gives: the lines that are done, and the pixels that the back end was given.
    int64_t lines, pixels;
    int64_t unscored; // as in Streamed
} Pass;

bool pass_prepare(Context *context, Pass *pass, Error *error);
bool pass_run(Context *context, Pass *pass, Error *error);
