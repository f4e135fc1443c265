// Robust sums: those of the pixels that lie nearest to their own mean, by their own covariance.
#pragma once

#include "engine/input/input.h"
#include "engine/pass/pass.h"

typedef struct Trim Trim;

// Calls trim_read for each cube of the sums, in order.
typedef struct {
    bool (*read)(void *user, Trim *trim, ProgressSpan span, Error *error);
    void *user;
} TrimmedCubes;

// Noise is never trimmed.
static inline bool trim_applies(const Settings *settings, const SumsHeader *header)
{
    return settings->trim > 0 && header->noise == NOISE_NONE;
}

// Replaces the moments that `sums` holds, which are of all valid pixels, with those of the pixels kept.
bool trim_sums(Context *context, Sums *sums, TrimmedCubes cubes, ProgressSpan span, Error *error);

// `plain` is the pass that summed all the valid pixels of the cube, in the groups that are held.
bool trim_read(Trim *trim, Pass plain, ProgressSpan span, Error *error);
