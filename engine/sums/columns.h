// Groups of columns on the CPU, a strip at a time. Each group is summed, and can be scored, while its pixels
// are at hand, so only a few matrices are in memory at once.
#pragma once

#include "core/sink.h"
#include "engine/pass/strips.h"

typedef struct {
    Backend *summing, *projecting; // each for one worker and one group
    uint32_t *pixels;
    float *scores;
} ColumnThread;

typedef struct {
    Strips strips;
    Task task;       // of summing
    int64_t outputs; // scores for each pixel

    Arena arena;
    PixelCounts *counts;   // of the cube; they grow with each strip
    ColumnThread *threads; // NULL unless it is open
    float *raster;         // the strip's scores
} Columns;

// Returns whether strips suit the sums of `request` better than the `planned` blocks do. If so, it readies
// `columns` to be opened. With `scores`, there will be room to project one score for each pixel.
bool columns_plan(Columns *columns, Context *context, const PlanRequest *request, Window window,
                  const Backend *backend, const Plan *planned, bool scores);
PlanText columns_describe(const Columns *columns);

// Finds the live bands, as live_bands_find does. Close after a failure too.
bool columns_open(Columns *columns, bool finds_spoilt, PixelCounts *counts, Error *error);
void columns_close(Columns *columns);

// Fills the moments of the groups that `sums` holds. A turn has plan.turn_groups of them.
bool columns_sum(Columns *columns, Sums *sums, ProgressSpan span, Error *error);
// Scores the groups of the last columns_sum, whose `projections` take the bands of `model`. The sink gets a
// strip once all its groups are scored.
bool columns_project(Columns *columns, const Sums *sums, const Task *task, const SumsHeader *model,
                     const Projection *projections, Sink *sink, Error *error);
