// Keeps the sums in an ordinary .hcs file as they grow, for --checkpoint.
#pragma once

#include "app/invocation.h"
#include "engine/sums/accumulate.h"

typedef struct {
    Checkpoint checkpoint;
    const Options *options;
    const Log *log;
    double saved_at;
    bool refused; // the run could not go on from the file
} CheckpointFile;

// On resuming, it refuses a file that is of other work.
CheckpointFile checkpoint_file(const Invocation *invocation);

// Sets `index` to the input that a batch's checkpoint was in, or to -1 if there is no checkpoint. The batch
// takes every `step`th input from `first`.
bool checkpoint_find_input(const Options *options, int64_t first, int64_t step, int64_t *index, Error *error);

void checkpoint_remove(const Options *options);
