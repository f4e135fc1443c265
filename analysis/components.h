// Principal components and the minimum noise fraction. Dead and constant bands are left out, with weight 0.
#pragma once

#include "base/error.h"

#include <stdint.h>

// A pixel x has the scores y = weights (x - mean), and is rebuilt from them as mean + y spectra. The caller
// provides the arrays.
typedef struct {
    int64_t count;       // in: how many are wanted, or 0 for all; out: how many there are
    int64_t used_bands;  // out: the number of eigenvalues
    double *eigenvalues; // room for `bands`; largest first
    double *weights;     // room for count x bands; in each row the entry of largest size is positive
    double *spectra;     // the same room, or NULL
    // Where `count` is 0, either of these two may choose it. Each is 0 if it is not used.
    double variance_share;   // keeps the fewest components that hold this share of the variance
    double least_eigenvalue; // keeps the components whose eigenvalues reach this
    // The bands are first divided by their standard deviations. The signs are chosen in those units, and the
    // weights then include the division. It cannot be combined with noise.
    bool standardised;
} Components;

// With `noise` it is the minimum noise fraction, and singular noise is an error that gives its rank. The
// spectra of plain principal components equal the weights, and may be the same array. Wanting more components
// than there are bands in use is STATUS_OPTIONS.
bool components_find(const double *covariance, const double *noise, int64_t bands, Components *components,
                     Error *error);

// Rebuilds `pixels` pixels. `scores` has a row for each component, and `values` gets a row for each band.
void components_rebuild(const Components *components, const double *mean, int64_t bands, const double *scores,
                        int64_t pixels, double *values);
