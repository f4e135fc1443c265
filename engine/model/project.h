// Applies a model to the pixels of a cube.
#pragma once

#include "engine/model/model.h"
#include "engine/sums/columns.h"
#include "io/raster/overlay.h"

// The scores of one cube. Set the first three fields, and zero the rest. End with scores_free.
typedef struct {
    const Input *input;
    Sink *sink;
    bool in_turns; // the groups will take more than one call

    Arena arena;
    PixelCounts counts;
    int64_t scored;   // pixels
    int64_t unscored; // those of them that the windows of local RX left NaN
    Overlay waiting;  // classes lie anywhere, so their scores wait here until the last turn
} Scores;

// Returns the least memory that scoring the input takes, beyond summing it and plan_margin. `input` may be
// NULL.
int64_t project_bytes(const Settings *settings, const Input *input);

// Scores the pixels of the model's groups. `held_bytes` is what the caller keeps in memory meanwhile.
bool project(Context *context, const Model *model, Scores *scores, int64_t held_bytes, ProgressSpan span,
             Error *error);
// The same, for a model of the groups that were last summed from a strip.
bool project_strip(const Context *context, const Model *model, Scores *scores, Columns *columns,
                   const Sums *sums, Error *error);
// Finishes the sink, once all groups are projected.
bool scores_finish(const Scores *scores, const Model *model, Error *error);
// Puts the scored pixels into the facts, in place of the summed ones.
void scores_count(const Scores *scores, Facts *facts);
void scores_free(Scores *scores);
