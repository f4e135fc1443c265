// One reading of a window of a cube. It hands the blocks to a list of works, and sees to their device, the
// progress, cancellation and timing.
#pragma once

#include "engine/context.h"

typedef struct {
    PlanRequest request;
    WorkLeft left; // if it is movable, the pass ends early once the GPU should take over
    Window window; // of which it reads only the columns that the groups lie in
    ProgressSpan span;
    // If set, this is told from time to time, and on cancellation, how many more lines the works have
    // flushed.
    bool (*reached)(void *user, int64_t lines, bool stopping, Error *error);
    void *user;

    Plan plan;     // pass_prepare sets this
    int64_t lines; // that pass_run has done
} Pass;

// Chooses the device and the plan, and gives each work an open back end.
bool pass_prepare(Context *context, Pass *pass, Error *error);
bool pass_run(Context *context, Pass *pass, Error *error);
