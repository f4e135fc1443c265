// Maps a gas's enhancement from radiance, with a filter for each group of columns or each class.
#pragma once

#include "analysis/gas.h"
#include "core/sink.h"
#include "engine/input/input.h"

typedef struct {
    Arena arena;
    const char *absorption;  // its file
    const char *description; // the absorption's source, and the settings
    GasSummary *groups;      // for each of the input's; NaN for one that has no result
} Plume;

// The sink gets the enhancement in ppm m, and then the albedo, the uncertainty and the sensitivity where the
// settings ask for them. Dead bands are taken out of the input. Free `plume` after a failure too.
bool plume_run(Context *context, Input *input, Sink *sink, Plume *plume, Error *error);
// It points into all three.
PlumeSummary plume_summary(const Plume *plume, const Context *context, const Input *input);
void plume_free(Plume *plume);
