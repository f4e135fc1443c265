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
    Level summary;        // the level at which its summary is logged
    Transform *transform; // the model of pca, mnf, detect or classify
    bool scores_only;     // the transform is a pool's, whose statistics are written already
} Item;

typedef bool ItemRunner(Item *item, Error *error);

// Makes one result over all the inputs.
bool batch_run_single(Invocation *invocation, ItemRunner *run, Error *error);
// Makes a result for each input, and fails as tally_conclude does. `pooled` is the model that is to score
// them all, or NULL.
bool batch_run(Invocation *invocation, ItemRunner *run, Transform *pooled, Error *error);
