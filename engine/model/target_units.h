// Finds whether targets are in a cube's stored or scaled units.
#pragma once

#include "engine/results/estimate.h"

// Converts `count` rows of values to the units of the estimator's results. They share one unit, which their
// mean shows. `name` is for messages.
bool targets_convert(const Estimator *estimator, const Sums *sums, const char *name, double *targets,
                     const float *numbers, int64_t count, Error *error);
