// Reads the targets of a detector, and finds the units that they are in.
#pragma once

#include "engine/input/input.h"
#include "engine/results/estimate.h"

// The targets as they were given. Start from all zeros, or from the first three fields.
typedef struct {
    int64_t count;
    // In place of the files that the settings name: for each target, a value for each band of the cube or of
    // the sums.
    const double *values;
    int64_t size;

    Arena arena;
    struct TargetFile *files;
    int64_t file_count;
    int64_t bytes; // of their spectra
} GivenTargets;

// Reads the files that the settings name, for the bands of `input` or else of `header`, and finds what is
// wrong with them before any pixel is read. The input watches them.
bool targets_read(GivenTargets *given, const Settings *settings, Input *input, const SumsHeader *header,
                  Error *error);

// The targets in the bands of some sums, and in the units of their estimates.
typedef struct {
    int64_t count;
    double *values;     // a row for each
    const char **names; // "" for one that has none
    float *numbers;     // among those that were given, from 1
} Targets;

typedef struct {
    const GivenTargets *given;
    const Input *input;  // to whose bands they are resampled, or NULL
    bool only_direction; // the detector ignores a target's brightness
    const Log *log;
} TargetRequest;

// Each must cover the estimator's live bands, except that --best leaves out those which do not. The size of a
// file's spectra shows whether they are of scaled or of stored values, and a file that fits neither is
// refused.
bool targets_find(const Estimator *estimator, const Sums *sums, TargetRequest request, Targets *targets,
                  Arena *arena, Error *error);

// Whether the stored and the scaled units differ by more than one factor.
bool target_units_change_angles(const SumsHeader *header);
