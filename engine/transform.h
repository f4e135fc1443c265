// pca, mnf, detect and classify from end to end: sums, a model, and the scores of each pixel.
#pragma once

#include "core/sink.h"
#include "engine/model/model.h"
#include "engine/sums/stored.h"

// What a model is fitted to, beside the files that the settings name.
typedef struct {
    const ModelKind *kind;
    Input *input;      // NULL where saved sums are enough, and nothing is scored
    Paths others;      // the cubes that are pooled with the input
    bool noise_chosen; // as in StoredUse
    ProgressSpan span;
    GivenTargets targets; // from memory; those of files are added
    ClassNames names;     // as in Training
} TransformRequest;

typedef struct {
    Context *context;
    TransformRequest request;
    StoredSums stats, noise_stats; // where the settings name them
    Model model;                   // once it is fitted
    int64_t held_bytes;            // what stays in memory while the model is applied, apart from the sink
} Transform;

// Opens and checks the files that the settings name, and fits the input's bands and scaling to them. Close
// after a failure too.
bool transform_open(Transform *transform, Context *context, TransformRequest request, Error *error);
void transform_close(Transform *transform);

// Each of these may be called again after a GPU has failed.

// Fits the model and scores the one input, taking the groups in turns if need be. `sink` is NULL where no
// scores are wanted.
bool transform_run(Transform *transform, ResultSink *result_sink, Sink *sink, Error *error);

// Fits the model, and keeps all its groups for transform_apply, whose sinks will take `sink_bytes`.
bool transform_fit(Transform *transform, ResultSink *result_sink, int64_t sink_bytes, Error *error);
// Scores a cube of the same sensor.
bool transform_apply(Transform *transform, Input *input, Sink *sink, ProgressSpan span, Error *error);
