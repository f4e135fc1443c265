// What the groups of a plume map show about the cube, and what is said or refused for that.
#pragma once

#include "analysis/gas.h"
#include "engine/input/input.h"

// Completes the context's facts, and warns of odd groups. `first_failure` is that of the first group with no
// result. It becomes the error if no group has one.
bool plume_report(Context *context, const SumsHeader *header, const GasSummary *groups,
                  const PixelCounts *counts, const Error *first_failure, Error *error);

// Reads a few pixels of two bands.
bool plume_warn_of_reflectance(const Log *log, const Input *input, Error *error);
// Refuses a filter for each column, where that is only the default and the columns are those of a map.
bool plume_check_geometry(const Settings *settings, const Input *input, Error *error);
