// Applies a model to the pixels of a cube.
#pragma once

#include "engine/input/input.h"
#include "engine/model/model.h"
#include "engine/sums/columns.h"
#include "io/raster/overlay.h"

// The scores of one cube. Set the first three fields, and zero the rest. End with scores_free.
typedef struct {
    Sink *sink;
    bool denoises; // the sink takes the rebuilt cube
    bool in_turns; // the groups will take more than one call
    Arena arena;
    PixelCounts counts;
    int64_t unscored; // those of `scored` that their windows left NaN
    int64_t scored;   // pixels
    // Scores wait here if they are to be denoised, or if classes, which lie anywhere, are scored in turns.
    Overlay waiting;
    ProgressSpan denoising;
} Scores;

// Scores the pixels of the model's groups. `held_bytes` is what the caller keeps in memory meanwhile.
bool project(Context *context, const Input *input, const Model *model, Scores *scores, int64_t held_bytes,
             ProgressSpan span, Error *error);

// The same, for a model of the groups that were last summed from a strip.
bool project_strip(const Context *context, Columns *columns, const Input *input, const Sums *sums,
                   const Model *model, Scores *scores, Error *error);

// Once all groups are projected.
bool scores_finish(const Scores *scores, Context *context, const Input *input, const Model *model,
                   Error *error);
void scores_free(Scores *scores);
