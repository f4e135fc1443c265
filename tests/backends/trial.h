// One random cube, streamed through a back end and checked against plain arithmetic.
#pragma once

#include "stream/plan.h"

typedef enum {
    VALUES_SCENE,    // a large mean with a spread like a sensor's
    VALUES_WIDE,     // a spread that makes the 16-bit kernels shorten their slices
    VALUES_ANY,      // the type's whole range
    VALUES_EXTREMES, // only its two ends
    VALUES_LOWEST,
    VALUES_HOT_PIXEL, // nearly constant, after a first pixel far away
    VALUES_STRIPES,   // the first line is near zero, and the others are very far from it
    VALUES_FAINT,     // float32 whose covariance lies in values too small for its digits
} Values;

typedef enum { FILL_NONE, FILL_BORDER, FILL_SCATTERED, FILL_DEAD_BAND, FILL_LATE_BAND } Fill;

// Fields left at 0 give the plain case.
typedef struct {
    int64_t lines, samples, bands;
    SampleType type;
    Interleave interleave;
    Values values;
    Fill fill;
    bool single;
    Noise noise;
    int64_t column_width;
    int64_t block_lines, block_samples; // 0 for the planner's
    int threads;
    ProjectionShape shape; // if it has rows, a projection replaces the moments
    uint64_t seed;
} Trial;

// Fails the running test, naming the trial, unless integers are exact and the rest within their tolerance.
void trial_run(Backend *backend, Trial trial);
