// Sums the pixels of one cube, or of a pool of them.
#pragma once

#include "engine/input/input.h"
#include "engine/sums/columns.h"
#include "engine/sums/groups.h"

// Keeps sums as they grow, so that a run that is stopped can go on.
typedef struct Checkpoint {
    // Adds what an earlier run kept, if anything, to the empty `sums`.
    bool (*resume)(struct Checkpoint *checkpoint, Sums *sums, Error *error);
    bool (*is_due)(const struct Checkpoint *checkpoint);
    bool (*save)(struct Checkpoint *checkpoint, const Sums *sums, bool stopping, Error *error);
} Checkpoint;

typedef struct {
    const Input *first;
    Paths others;           // of a pool; each is open only while it is used, as there may be thousands
    Shard shard;            // of the lines of each cube
    Checkpoint *checkpoint; // or NULL
    bool identify;          // the coverage must say which cubes it is of
    bool all_groups;        // must be in memory at once
    bool writes_matrices;   // which are final for the first groups before the rest are summed
    ProgressSpan span;
    Consumer consumer; // among ranks, only that of rank 0 is called
    // Set by a consumer that projects. While it is called this is open, if the groups are taken in strips.
    Columns *columns;
    // If there is a direction, the same reading also sums the differences to that neighbour. That is for one
    // group and one rank, with no checkpoint. The sums start empty, and are the caller's to free.
    struct {
        Noise direction;
        Sums *sums;
    } noise;
} Accumulation;

// Leaves the last turn's groups in `sums`, which start empty. Free them after a failure too. It fails
// if a file of an input changes meanwhile.
bool accumulate(Context *context, const Accumulation *work, Sums *sums, Error *error);

// Whether the device that would get `work`, which has no noise yet, has room to sum that too.
bool accumulate_has_room_for_noise(Context *context, const Accumulation *work, Noise direction);

// What summing the groups of `header` in `input` asks of the planner.
PlanRequest accumulate_request(const Context *context, const Accumulation *work, const Input *input,
                               const SumsHeader *header);
