// Maps a gas's enhancement from radiance, and in a survey lists its plumes.
#pragma once

#include "engine/plume/gas_job.h"

// The sink gets the enhancement in ppm m, and then the albedo, the uncertainty, the sensitivity and the
// plumes' numbers where the settings ask for them. Dead bands are taken out of the input. Free `plume` after
// a failure too, and before the input is closed.
bool plume_run(Context *context, Input *input, PlumeRequest request, Sink *sink, Plume *plume, Error *error);
// The summary points into all three arguments.
PlumeSummary plume_summary(const Plume *plume, const Context *context, const Input *input);
void plume_free(Plume *plume);
