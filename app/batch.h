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

// With `-o -`, a cube that fails has a line of JSON too.
bool batch_print_failure(const Invocation *invocation, const char *path, const Error *failure, Error *error);

// What has become of the cubes so far.
typedef struct {
    int64_t done, skipped, failed;
    int64_t unsuited; // of the failed, those that the options do not suit
    Facts totals;
    double started;
} Tally;

void tally_success(Tally *tally, const Context *context, bool skipped);
// Prints that line too. Returns false where the whole batch must end.
bool tally_failure(Tally *tally, const Invocation *invocation, const char *path, const Error *failure,
                   Error *error);
// Says the last line, and fails as batch_run does.
bool tally_conclude(Tally *tally, const Invocation *invocation, Error *error);
