// How far any pixel's distance can move when one whitening takes the place of another.
#pragma once

#include "base/arena.h"
#include "core/projection.h"

// The square root of a distance, which was r, now lies between least r - shift and most r + shift.
typedef struct {
    double least, most, shift;
} Stretch;

// Both projections must have triangular weights, and those of `before` are destroyed. Returns false where
// there is no bound, as when the two leave out different bands.
bool stretch_find(const Projection *before, const Projection *after, int64_t bands, Stretch *stretch);

#define NO_STRETCH ((Stretch){1, 1, 0})

// A bound for one change of whitening that is followed by another.
static inline Stretch stretch_then(Stretch first, Stretch second)
{
    return (Stretch){first.least * second.least, first.most * second.most,
                     first.shift * second.most + second.shift};
}
