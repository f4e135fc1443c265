// The steps that the fits of classifiers share.
#pragma once

#include "analysis/classes.h"
#include "analysis/dense.h"

// Rows that span the space in which the classes are told apart, in all the bands.
typedef struct {
    BandSubset subset;
    double *weights; // rows x bands
    int rows;
} ClassAxes;

// Finds axes that whiten the first `components` principal components of `total`. With 0 components, they
// whiten the pooled covariance.
bool class_axes_find(ClassAxes *axes, const Classes *classes, const double *total, const double *pooled,
                     int64_t components, Arena *arena, Error *error);
// Fills `places`, which is count x rows, with the classes' means less `origin`.
bool class_axes_place(const ClassAxes *axes, const Classes *classes, const double *origin, double *places,
                      Error *error);
// Fails unless a covariance is regular in all the bands that vary. `name` is as for dense_whitener.
double *class_band_whitener(const BandSubset *subset, const Classes *classes, const double *covariance,
                            const char *name, Error *error);
// The lower triangular whitener of a covariance along the axes, rows x rows, from `arena`.
double *class_axes_whitener(const ClassAxes *axes, const double *covariance, const char *name, Arena *arena,
                            Error *error);
// Back ends give a pixel's axes as float32. This fails if that rounding would blur the class whose mean is at
// `place`. A NULL `whitener` stands for the identity.
bool class_check_width(const double *place, const double *whitener, int64_t rows, Error *error);
