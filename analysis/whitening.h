// What the detectors share. With z = x - mean and d = target - mean, each is made of W z and W d, where W' W
// is the inverse of the covariance. Dead and constant bands are left out.
#pragma once

#include "analysis/dense.h"
#include "analysis/fit.h"

typedef struct {
    BandSubset subset;
    const double *matrix; // W, in the subset's bands
    int rows;             // of W
    bool triangular;      // true unless -k confines W to principal components
} Whitening;

// Finds W. With -k, W' W is the inverse within so many principal components, and only those must be regular.
// A singular covariance is an error that gives its rank.
bool whitening_find(Whitening *whitening, const Background *background, Error *error);
// Spreads W over all the bands.
void whitening_store(const Whitening *whitening, double *weights);
// Returns W d scaled to length 1, and sets `length` to its length before. d is the target less `origin`.
double *whitening_of_target(const Whitening *whitening, const double *target, const double *origin,
                            double *length, Error *error);
// Spreads W' axes, times `scale`, over all the bands.
bool whitening_store_filter(const Whitening *whitening, const double *axes, double scale, double *filter,
                            Error *error);

// Returns d in the subset's bands. A target that equals the mean is an error.
double *target_less_mean(const BandSubset *subset, const double *target, const double *mean, Error *error);
// Gives the projection the background's mean, with 0 in a dead band.
void centre_on_mean(const Background *background, const Projection *projection);
