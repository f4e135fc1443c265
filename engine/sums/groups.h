// Takes the groups in turns, for when their moments do not all fit in memory.
#pragma once

#include "engine/context.h"

// What is done with each turn's groups. Which bands are live does not change after the first turn.
typedef struct {
    bool (*take)(void *user, const Sums *sums, ProgressSpan span, Error *error); // may be NULL
    void *user;
    Reserve reserve; // the memory that it takes
    double share;    // of the progress
} Consumer;

// What fills the empty moments of each turn's groups, from cubes or from stored sums.
typedef struct {
    bool (*fill)(void *user, Sums *sums, ProgressSpan span, Error *error);
    void *user;
} Producer;

// Goes through all the groups of `sums`, with `held` of them in memory at a time.
bool groups_in_turns(Sums *sums, int64_t held, Producer producer, Consumer consumer, ProgressSpan span,
                     Error *error);
