// Sums the pixels of one cube, or of a pool of them.
#pragma once

#include "engine/sums/columns.h"
#include "engine/sums/pool.h"
#include "stream/summing.h"

// Keeps sums as they grow, so that a run that is stopped can go on.
typedef struct Checkpoint {
    // Adds what an earlier run kept, if anything, to the empty `sums`.
    bool (*resume)(struct Checkpoint *checkpoint, Sums *sums, Error *error);
    bool (*is_due)(const struct Checkpoint *checkpoint);
    bool (*save)(struct Checkpoint *checkpoint, const Sums *sums, bool stopping, Error *error);
} Checkpoint;

typedef struct {
    Cubes cubes;
    Checkpoint *checkpoint; // or NULL
    bool all_groups;        // all the groups must be in memory at once
    bool writes_matrices;   // the first turn's matrices are written before later turns are summed
    bool scores_strips;     // if the groups are taken in strips, the caller will score them there
    bool only_live_bands;   // only the live bands are wanted, so nothing is summed unless there are none
    Reserve reserve;        // the memory that the caller takes meanwhile
    // Unless it is NOISE_NONE, the same reading also sums the differences to this neighbour. That is for one
    // group and one rank, with no checkpoint. `differences` start empty, and are the caller's to free.
    Noise noise;
    Sums *differences;
} Accumulation;

typedef struct {
    Context *context;
    Accumulation what;
    Sums *sums;
    Pool pool;
    int64_t turn_groups; // how many groups fit in memory at once
    Columns columns;     // open if the groups are taken in strips

    Coverage *current;    // the part that was read last
    const Input *reading; // its cube, while that is open
    bool complete;        // this turn's moments have all their pixels
} Accumulator;

// The memory of one group of the sums.
static inline int64_t sums_group_bytes(int64_t bands)
{
    return moments_bytes(bands) + (int64_t)sizeof(Moments);
}

// Gives the empty `sums` their header, and plans the turns. Close it, and free the sums, after a failure too.
bool accumulator_open(Accumulator *accumulator, Context *context, const Accumulation *what, Sums *sums,
                      ProgressSpan span, Error *error);
// Fills the empty moments of the groups that the sums hold.
bool accumulate(Accumulator *accumulator, ProgressSpan span, Error *error);
// Fails if a file of an input has changed. If `error` is a cancellation, complete sums go to the checkpoint.
bool accumulator_close(Accumulator *accumulator, Error *error);

// These return the work of summing one cube of the pool into the groups that the sums hold, and a request to
// the planner that has no works yet.
Summing accumulator_summing(const Accumulator *accumulator, const Input *input, PixelCounts *counts);
PlanRequest accumulator_request(const Accumulator *accumulator, const Input *input);

// What the groups of `header` in `input` ask of the planner, with no works yet.
PlanRequest accumulation_request(const Accumulation *what, const Input *input, const SumsHeader *header);
// Whether the device that would sum the pixels has room to sum the noise of `what` too.
bool accumulation_has_room_for_noise(Context *context, const Accumulation *what);
// The plan for its first cube, in words.
bool accumulation_describe(Context *context, const Accumulation *what, PlanText *text, Error *error);
