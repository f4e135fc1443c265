// Turns sums into estimates, group by group, and gives both to a sink.
#pragma once

#include "analysis/components.h"
#include "core/sink.h"
#include "engine/context.h"
#include "engine/results/estimate.h"
#include "engine/results/warnings.h"

typedef struct {
    Context *context;
    ResultSink *sink;
    const Components *components;    // to go with each estimate, or NULL
    const NoiseSource *noise_source; // for the heading, or NULL
    ModelHeading model;

    Arena arena;
    Estimator estimator;
    Heading heading;
    double *correlation, *eigenvalues, *unexplained;
    FailedGroups failed;
    int64_t count; // of the pixels so far
    ThinGroups thin_groups;
} Results;

static inline Results results_for(Context *context, ResultSink *sink, const Components *components)
{
    return (Results){.context = context, .sink = sink, .components = components};
}

// The memory that results for this sink take.
int64_t results_bytes(const Context *context, const ResultSink *sink, int64_t bands);

// Gives the sink the groups that `sums` holds.
bool results_take(Results *results, const Sums *sums, ProgressSpan span, Error *error);
// Gives the warnings, completes context->facts, and finishes the sink.
bool results_finish(Results *results, const Sums *sums, Error *error);
void results_free(Results *results);
