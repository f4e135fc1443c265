// The warnings and refusals that are particular to plume maps.
#pragma once

#include "analysis/gas.h"
#include "engine/input/input.h"

// Completes the context's facts, and warns of odd groups. `first_failure` is that of the first group with no
// result. It becomes the error if no group has one.
bool plume_report(Context *context, const SumsHeader *header, const GasSummary *groups,
                  const PixelCounts *counts, const Error *first_failure, Error *error);

// Warns if the cube looks like reflectance. It reads a few pixels of two bands.
bool plume_warn_of_reflectance(const Log *log, const Input *input, Error *error);
// Refuses a filter for each column, where that is only the default and the columns are those of a map.
bool plume_check_geometry(const Settings *settings, const Input *input, Error *error);
