// Reads the target of a detector, and notices one that is unlikely to be what the user meant.
#pragma once

#include "engine/estimate.h"
#include "engine/input.h"

// Has the input watch the target's files. Also finds what is wrong with the target before the cube is read,
// unless it is a pipe, which can be read only once.
bool target_prepare(const char *name, Input *input, Error *error);

// The target in the bands of `sums`, whose live bands it must cover. `input` may be NULL.
const double *target_read(const Log *log, const char *name, const Input *input, const Sums *sums,
                          Arena *arena, Error *error);

// Compares the target, which is in the bands of the sums, with the first group that has a covariance.
void warn_about_target(const Log *log, const Estimator *estimator, const Sums *sums, const double *target);
