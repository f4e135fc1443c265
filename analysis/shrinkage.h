// Chooses how far to shrink a covariance towards its diagonal, by the likelihood of each pixel under the
// covariance of the others (Theiler 2012).
#pragma once

#include "analysis/gas_pixels.h"

// `products` are the background's sums of centred products.
bool shrinkage_choose(const GasPixels *pixels, const double *mean, const double *products, double *shrinkage,
                      Error *error);

int64_t shrinkage_bytes(int64_t bands); // the memory that it takes, beyond analysis_bytes
