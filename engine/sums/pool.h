// The cubes whose pixels go into one set of sums. All but the first are open only while they are read, as
// there may be thousands.
#pragma once

#include "engine/input/input.h"

typedef struct {
    const Input *first;
    Paths others;
    Shard shard;   // of the lines of each cube
    bool identify; // the sums must record the hashes that identify their cubes
} Cubes;

// What is kept of each cube while it is closed.
typedef struct {
    Window share;    // for this shard and rank
    uint64_t digest; // of its files, when they were first opened
} PooledCube;

typedef struct {
    Context *context;
    Cubes cubes;
    Sums *sums; // with a part for each cube
    PooledCube *items;
    FileWatch watch;       // of all their files
    int64_t pixels;        // in all the shares
    int64_t extra_reading; // bytes that some cube takes to read, beyond the first
} Pool;

// Gives the empty `sums` their header and parts, and so finds every cube that does not belong before any is
// read. The pool lives in their arena.
bool pool_enlist(Pool *pool, Context *context, Cubes cubes, Sums *sums, double progress, Error *error);

// Returns the first cube, or another that it opens in `room`; or NULL if that has changed since it was
// enlisted. Call input_close on `room` in any case.
const Input *pool_open(const Pool *pool, int64_t index, Input *room, Error *error);
