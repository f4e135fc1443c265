// From pixels, or from their sums, to the statistics of each group.
#pragma once

#include "engine/sums/accumulate.h"

// `work` names the cubes, the shard, the checkpoint and the span. The rest follows from the sink.
bool covariance_of_cubes(Context *context, Accumulation work, ResultSink *sink, Error *error);
// The plan that it would follow.
bool covariance_plan(Context *context, Accumulation work, const ResultSink *sink, PlanText *text,
                     Error *error);

// Joins .hcs files, with one group in memory at a time.
bool covariance_of_stored(Context *context, Paths files, ResultSink *sink, Error *error);

// For sums that hold all their groups.
bool covariance_of_sums(Context *context, const Sums *sums, ResultSink *sink, Error *error);
