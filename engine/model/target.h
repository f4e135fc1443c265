// Reads the target of a detector, and finds the units that it is in.
#pragma once

#include "engine/input/input.h"
#include "engine/results/estimate.h"

// Has the input watch the target's files. Also finds what is wrong with the target before the cube is read,
// unless it is a pipe, which can be read only once.
bool target_prepare(const char *name, Input *input, Error *error);

// Where a target comes from: these values, or else the file that the settings name, resampled to the input's
// bands.
typedef struct {
    const Input *input; // or NULL
    const double *values;
    int64_t size;
    bool only_direction; // the detector ignores the target's brightness
} TargetSource;

// The target in the bands of the sums, and in the units of the estimator's results. It must cover the
// estimator's live bands. Its size shows whether it is of scaled or of stored values, and one that fits
// neither is refused.
const double *target_find(const Estimator *estimator, const Sums *sums, TargetSource source, Arena *arena,
                          Error *error);

// Whether the stored and the scaled units differ by more than one factor.
bool target_units_change_angles(const SumsHeader *header);
