// From pixels, or from their sums, to the statistics of each group.
#pragma once

#include "engine/sums/accumulate.h"

// Sums the cubes, and gives their statistics to the sink. `checkpoint` may be NULL.
bool covariance_of_cubes(Context *context, Cubes cubes, Checkpoint *checkpoint, ProgressSpan span,
                         ResultSink *sink, Error *error);
// Describes the plan that covariance_of_cubes would follow for one cube.
bool covariance_plan(Context *context, const Input *input, bool checkpointed, ResultSink *sink,
                     PlanText *text, Error *error);

// Joins .hcs files, with one group in memory at a time.
bool covariance_of_stored(Context *context, Paths files, ResultSink *sink, Error *error);
// Gives the sink the statistics of sums that hold all their groups.
bool covariance_of_sums(Context *context, const Sums *sums, ResultSink *sink, Error *error);
