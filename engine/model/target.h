// Reads the target of a detector, and finds the units that it is in.
#pragma once

#include "engine/input/input.h"
#include "engine/results/estimate.h"

// Has the input watch the target's files. Also finds what is wrong with the target before the cube is read,
// unless it is a pipe, which can be read only once.
bool target_prepare(const char *name, Input *input, Error *error);

// The target in the bands of `sums`, whose bands it must cover where a model uses them. `input` may be NULL.
const double *target_read(const Settings *settings, const Input *input, const Sums *sums, Arena *arena,
                          Error *error);

// A copy of the target, which is in the bands of the sums, in the units of the estimator's results. Its size
// shows whether it is of scaled or of stored values. One that fits neither is refused.
const double *target_in_units_of(const Estimator *estimator, const Sums *sums, const double *target,
                                 Arena *arena, Error *error);
