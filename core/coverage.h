// Whether the parts of some sums fit together. Each failure is STATUS_FILE.
#pragma once

#include "core/sums.h"

// Checks that no pixel is counted twice, and that all parts of a cube were chosen the same way.
bool coverage_check_overlap(const Sums *sums, Error *error);
// Checks that every part that is not empty has the same dead bands.
bool coverage_check_dead_bands(const Sums *sums, Error *error);
// Checks the dead bands of one more part against the parts before `end`, which agree.
bool coverage_check_next_dead_bands(const Sums *sums, int64_t end, const Coverage *next, Error *error);
// Checks the overlap and the dead bands of `sums` and `more` together, where `sums` have passed already. Its
// time does not grow with `sums`.
bool coverage_check_addition(const Sums *sums, const Sums *more, Error *error);
// Checks that no shard is missing. The parts must not overlap.
bool coverage_check_complete(const Sums *sums, Error *error);

// How many of the part's pixels the masks and labels left out. For noise they are pairs of pixels, which are
// also left out if they are in two groups.
int64_t coverage_masked(const Coverage *part, Noise noise);

// The last part before `end` that is not empty, or NULL.
const Coverage *coverage_last_with_pixels(const Sums *sums, int64_t end);

// Writes the header's bands whose flag equals `wanted` as --bands takes them: "1-100,120".
void format_bands(const SumsHeader *header, const bool *flags, bool wanted, char *text, size_t size);
