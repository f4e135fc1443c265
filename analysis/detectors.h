// Anomaly and target detectors, as projections. Dead and constant bands are left out.
#pragma once

#include "analysis/rounding.h"
#include "core/projection.h"
#include "core/settings.h"

// The shape of a method's projection.
Score detector_score(Method method);
int64_t detector_rows(Method method, int64_t bands);

// Fills the arrays of `projection`, which the caller provides; the mean of a dead band becomes 0. `target` is
// NULL for RX. A singular covariance is an error that gives its rank, and so is a target equal to the mean.
// Unless `components` is 0, it works within so many principal components, and only those must be regular.
bool detector_build(Method method, int64_t components, const double *mean, const double *covariance,
                    const double *target, int64_t bands, const Projection *projection, Error *error);

// The axes that local RX takes its statistics along, as `rows` rows of weights with room for `bands`. For
// LOCAL_MEAN they whiten the covariance. Otherwise they are the bands that vary, or the first components.
bool detector_build_local(LocalStatistic statistic, int64_t components, const double *mean,
                          const double *covariance, int64_t bands, const Projection *projection,
                          int64_t *rows, Error *error);

// As detector_build for METHOD_MF in a third of the time, where the covariance is well clear of singular.
// Otherwise it returns false, and detector_build gives the filter or the error.
bool detector_try_matched_filter(const double *mean, const double *covariance, const double *target,
                                 int64_t bands, Rounding rounding, const Projection *projection);
