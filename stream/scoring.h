// The work of giving each pixel the scores of its group's projection.
#pragma once

#include "stream/stripes.h"
#include "stream/work.h"

#include <stdatomic.h>

typedef struct Scoring Scoring;

// Takes the scores of one window, which are in BSQ order and NaN where a pixel does not count.
typedef bool ScoreTaker(Scoring *scoring, int worker, Window window, const float *scores,
                        const int32_t *groups, Error *error);

struct Scoring {
    Work work;
    const Projection *projections; // for each group of the pass
    Sink *sink;
    ScoreTaker *emit; // it is scoring_write, unless a work that builds on this one has another use for scores

    const void *user;     // for `emit`
    void *room;           // likewise
    int64_t least_planes; // that it needs room for in a raster

    // A pixel of the cube at `path` is refused as wild if one of its first scores is larger than these.
    const double *limits;
    int64_t limit_count;
    const char *path;

    atomic_int_fast64_t scored;   // the pixels that counted
    atomic_int_fast64_t unscored; // those of them that the windows of local RX left NaN

    Arena arena;
    Stripes stripes;
    float *rasters; // one block for each worker
    int64_t raster_floats;
};

Scoring scoring_of(Task task, const Projection *projections, PixelCounts *counts, Sink *sink);

// Gives the sink work.outputs values for each pixel.
ScoreTaker scoring_write;
// A work that builds on this one calls these from its own.
bool scoring_begin(Work *work, WorkStart start, Error *error);
void scoring_end(Work *work);
