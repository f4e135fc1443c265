// What a run hands to the writers.
#pragma once

#include "core/legend.h"
#include "core/settings.h"

typedef enum { GROUPING_NONE, GROUPING_CLASSES, GROUPING_COLUMNS } Grouping;

// Where mnf took its noise from.
typedef struct {
    Noise direction;   // none for sums of a dark frame
    const char *stats; // the file of saved sums, or NULL for the cube itself
} NoiseSource;

enum { MOST_CONFUSED_CLASSES = 255 }; // the largest confusion matrix that a report has room for

// What a model was fitted to, beside the sums. It is empty for other commands.
typedef struct {
    const char *scores;   // their name: "PC", "RX"
    const double *noise;  // the covariance of the noise, for mnf
    const double *target; // for a detector of targets
    LocalWindows window;  // for local RX
    // The confusion matrix of a classifier's training pixels, or NULL. It is groups x groups, and is filled
    // before the result is finished, unless there are too many classes.
    const int64_t *confusion;
} ModelHeading;

// What is known of a result before its first matrix.
typedef struct {
    const char *const *inputs;
    int64_t input_count;
    int64_t bands;
    const int64_t *source_bands; // from 0
    const bool *live;            // false for a dead band
    const double *wavelengths;   // in nm, or NULL
    int ddof;
    MatrixKind matrix;
    double shrinkage;
    bool scaled;
    bool stats_exclude; // some pixels were left out of these statistics only
    Noise noise;
    const NoiseSource *noise_source; // of mnf; otherwise NULL
    Grouping grouping;
    int64_t groups; // 1 without grouping
    ClassNames names;
    ModelHeading model;
} Heading;

// The statistics of one group, or of all the pixels. Dead bands, and groups that are too small, are NaN.
typedef struct {
    int64_t id; // the label, or the number of the group's first column, from 1
    int64_t count;
    const double *mean;
    const double *covariance; // bands x bands
    const double *matrix;     // of the heading's kind; may be `covariance` itself
    // From pca and mnf; otherwise 0 and NULL.
    int64_t component_count;
    int64_t eigenvalue_count;
    const double *eigenvalues; // largest first
    const double *components;  // component_count x bands
    const double *spectra;     // likewise: what one unit of each score adds to the mean
} Estimate;

// What the pictures show beside an estimate.
typedef struct {
    const double *correlation; // bands x bands
    const double *eigenvalues; // of the covariance of the live bands, largest first
    int64_t eigenvalue_count;
    int64_t rank;
    double condition;          // infinite if singular
    const double *unexplained; // for each band, the variance that the others cannot predict; or NULL
} Diagnosis;

// What is known when the last matrix is out.
typedef struct {
    int64_t count, rejected;
    const char *device;
    int64_t bytes;
    double setup_seconds, stream_seconds, total_seconds;
    int64_t host_bytes, gpu_bytes;
    int64_t bands, groups; // no groups without grouping
    int64_t trimmed;       // valid pixels that --trim left out, which are in neither `count` nor `rejected`
    const struct Provenance *provenance; // or NULL
} Facts;
