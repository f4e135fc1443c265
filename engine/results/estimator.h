// The working space in which the moments of one group become a mean and a covariance.
#pragma once

#include "core/sums.h"

typedef struct {
    const Settings *settings;
    const SumsHeader *header;
    bool scaled;
    bool for_detector;  // -k may confine the inverse to the first principal components
    bool regresses;     // the covariance is replaced by the noise that regression finds in it
    PixelCounts counts; // of all parts, when the estimator was made; a band that is to be NaN is dead here
    double *mean, *covariance;
    double *sizes;   // room for singular_rounding
    double *derived; // NULL where the matrix is the covariance
} Estimator;

// How many principal components are inverted, or 0 for the whole covariance.
static inline int64_t estimator_components(const Estimator *estimator)
{
    return estimator->for_detector ? estimator->settings->components : 0;
}
