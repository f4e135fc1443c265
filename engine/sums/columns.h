// Groups of columns on the CPU, a strip at a time. Each group is summed, and can be scored, while its pixels
// are at hand, so only a few matrices are in memory at once.
#pragma once

#include "core/sink.h"
#include "engine/model/model.h"
#include "engine/pass/strips.h"

typedef struct {
    Backend *summing, *projecting; // each for one worker and one group
    uint32_t *pixels;
    float *scores;
} ColumnThread;

typedef struct {
    Strips strips;
    int64_t outputs; // scores for each pixel

    Arena arena;
    int64_t first_group, end_group; // in the strip
    PixelCounts *counts;            // of the cube; they grow with each strip
    ColumnThread *threads;          // NULL unless it is open
    float *raster;                  // the strip's scores
} Columns;

// Whether strips suit the sums of `request` better than the blocks that are `planned` for a back end. If so,
// it readies `columns` to be opened. With `scores`, there will be room to project one score for each pixel.
bool columns_plan(Columns *columns, Context *context, const PlanRequest *request, Window window,
                  const Backend *backend, const Plan *planned, bool scores);
PlanText columns_describe(const Columns *columns);

// Finds the live bands. Close after a failure too.
bool columns_open(Columns *columns, PixelCounts *counts, Error *error);
void columns_close(Columns *columns);

// A Producer's `fill`. Its turns are of plan.turn_groups.
bool columns_sum(void *user, Sums *sums, ProgressSpan span, Error *error);
// Scores the groups of the last columns_sum, and adds the number of pixels to `scored`. The sink gets a strip
// once all its groups are scored.
bool columns_project(Columns *columns, const Sums *sums, const Task *task, const Model *model, Sink *sink,
                     int64_t *scored, Error *error);
