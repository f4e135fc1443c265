// Makes a result for one input, or for each of many in turn.
#pragma once

#include "app/outputs.h"
#include "engine/transform.h"

// One result that is to be made.
typedef struct {
    Invocation *invocation;
    const char *path;
    Outputs outputs;
    Input input;  // open, unless saved sums stand in for the cube
    Paths others; // that are pooled with it
    Shard shard;
    bool checkpointed;
    bool checkpoint_refused; // set by the runner
    ProgressSpan span;
    Level summary;        // of its last line
    Transform *transform; // of pca, mnf and detect
    bool scores_only;     // the transform is a pool's, whose statistics are written already
} Item;

typedef bool ItemRunner(Item *item, Error *error);

// One result over all the inputs.
bool batch_run_single(Invocation *invocation, ItemRunner *run, Error *error);
// A result for each. If some fail that is STATUS_FILE, or STATUS_OPTIONS if the options suit no cube.
// `pooled` is the model that is to score them all, or NULL.
bool batch_run(Invocation *invocation, ItemRunner *run, Transform *pooled, Error *error);
