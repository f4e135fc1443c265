// What the groups of a plume map show about the cube, and the warnings that follow.
#pragma once

#include "analysis/gas.h"
#include "engine/input.h"

// Completes the context's facts, and warns of odd groups. `first_failure` is that of the first group with no
// result. It becomes the error if no group has one.
bool plume_report(Context *context, const SumsHeader *header, const GasSummary *groups,
                  const PixelCounts *counts, const Error *first_failure, Error *error);

// Reads a few pixels of two bands.
bool plume_warn_of_reflectance(const Log *log, const Input *input, Error *error);
void plume_warn_if_on_a_map(const Log *log, const Input *input);
