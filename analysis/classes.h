// How a classifier picks a class. A projection takes each pixel to a few axes, where a ClassRule compares it
// with each class.
#pragma once

#include "base/arena.h"

// The statistics of the training pixels. A dead band is NaN.
typedef struct {
    int64_t count, bands, ddof;
    const int64_t *pixels;       // for each class
    const double *means;         // count x bands
    const double *covariances;   // count x bands x bands
    const int64_t *source_bands; // for messages
} Classes;

// A pixel y has the class with the least penalty + |whitener y - mean|^2. The caller provides the arrays.
typedef struct {
    int64_t count, axes;
    double *means;     // count x axes
    double *whiteners; // count x axes x axes, lower triangular; NULL where each is the identity
    double *penalties; // for each class
    int64_t at_fault;  // the class that a failed fit blames, or -1
} ClassRule;

// Gives the mean and covariance of all the classes' pixels together, and the classes' covariances averaged by
// their counts.
bool classes_pool(const Classes *classes, double *mean, double *total, double *pooled, Arena *arena,
                  Error *error);

enum { CLASS_TILE = 256 };

// With few axes, BLAS would spend its time on packing.
static inline bool class_rule_calls_blas(const ClassRule *rule)
{
    return rule->whiteners && rule->axes > 48;
}

// Chooses the class, from 0, of at most CLASS_TILE pixels, or -1 for one that is not finite. The pixels'
// values on each axis lie `step` floats after those on the last. `room` is for axes x CLASS_TILE doubles.
void class_rule_apply(const ClassRule *rule, const float *values, int64_t step, int64_t pixels, double *room,
                      int32_t *chosen);
