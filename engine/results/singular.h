// Finds and refuses a covariance that is singular to within the rounding of the values that it was made from.
#pragma once

#include "analysis/rounding.h"
#include "engine/results/estimator.h"

// Describes the rounding of the stored values behind the last estimate.
Rounding singular_rounding(const Estimator *estimator);

// Finds the rank beyond that rounding. `covariance` is the estimator's last one, or that of the noise in the
// same values.
bool singular_rank(const Estimator *estimator, const double *covariance, RoundedRank *rank, Error *error);

// Fails unless that rank is full, or reaches the components that a detector works in. `name` is the matrix's.
bool singular_check(const Estimator *estimator, const double *covariance, const char *name, Error *error);
