// Groups that do not all fit in memory are taken in turns: as many as fit, and then the next.
#pragma once

#include "engine/context.h"

typedef struct {
    int64_t first, count; // of the groups
    ProgressSpan span;
} Turn;

// Start from `Turn turn = {0}`. Returns false once all the groups have had their turn.
static inline bool turn_next(Turn *turn, int64_t most, int64_t groups, ProgressSpan whole)
{
    turn->first += turn->count;
    turn->count = min64(most, groups - turn->first);
    turn->span = span_part(whole, (double)turn->first, (double)turn->count, (double)groups);
    return turn->count > 0;
}
