// Turns one group's moments into the numbers that users see.
#pragma once

#include "core/sums.h"
#include "engine/results/estimator.h"

int64_t estimator_bytes(const Settings *settings, int64_t bands);
bool estimator_init(Estimator *estimator, const Settings *settings, const Sums *sums, Arena *arena,
                    Error *error);
// As estimator_init, but uses `covariance` as the room for the covariance, unless it is NULL.
bool estimator_init_in(Estimator *estimator, const Settings *settings, const Sums *sums, double *covariance,
                       Arena *arena, Error *error);

// Makes the bands dead that are to have no part in a model: the spoilt ones, and unless the settings name the
// bands, those that the sums or `good` mark bad. `good` is for each of a cube's bands, and may be NULL.
void counts_keep_model_bands(const PixelCounts *counts, const SumsHeader *header, const Settings *settings,
                             const bool *good);

typedef enum {
    OUTCOME_DONE,
    OUTCOME_GROUP_FAILED, // it has too few pixels or a singular matrix, and the other groups may go on
    OUTCOME_RUN_FAILED,
} Outcome;

// Classifies an error from analysis/.
static inline Outcome outcome_of(const Error *error)
{
    return error->status == STATUS_FILE ? OUTCOME_GROUP_FAILED : OUTCOME_RUN_FAILED;
}

// Estimates the group whose index among those in memory is `held`. What could not be worked out is NaN, and
// `error` says why.
Outcome estimator_run(const Estimator *estimator, const Sums *sums, int64_t held, Estimate *estimate,
                      Error *error);

// Fails if the last covariance was summed in single precision, and is singular to within that rounding.
bool estimator_check_rank(const Estimator *estimator, Error *error);

// Returns the covariance of sums of noise, for mnf, or NULL on failure.
const double *estimate_noise(const Settings *settings, const Sums *sums, Arena *arena, Error *error);

// Puts the input's name, and the group's if there are groups, before an error.
void estimate_locate(const SumsHeader *header, int64_t id, Error *error);

// Counts groups that are NaN, and warns of the first few.
typedef struct {
    int64_t count;
} FailedGroups;

// Turns the error of one group into a warning, and clears it. Returns false, and keeps it, if no group is
// left.
bool failed_groups_add(FailedGroups *failed, const SumsHeader *header, const Log *log, Error *error);

// Fills `noise` with the diagonal matrix of each band's residual variance, when it is regressed on all the
// others and a constant. The estimator's covariance is of `pixels` pixels, and may be `noise` itself.
bool estimate_by_regression(const Estimator *estimator, int64_t pixels, double *noise, Error *error);
