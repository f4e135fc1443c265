// What every kind of model is fitted to, and what it gives. Each file of analysis/models/ fits one kind.
#pragma once

#include "analysis/classes.h"
#include "analysis/components.h"
#include "analysis/rounding.h"
#include "core/task.h"

// The statistics of one group. A dead band is NaN in the mean and the covariance.
typedef struct {
    const Settings *settings;
    int64_t bands;
    const double *mean, *covariance;
    const double *noise;   // the covariance of the noise, for the kinds that need it
    const double *targets; // a row for each target, for the kinds that need them
    int64_t target_count, pixels;
    Rounding rounding;     // of the values behind the covariance
    Arithmetic arithmetic; // in which the covariance was summed
    Arena *scratch;        // it is freed after the fit
    // For a classifier, whose mean and covariance are those of all its training pixels.
    const Classes *classes;
    const double *pooled;
} Background;

// The caller provides the arrays, with room for all the bands.
typedef struct {
    Projection projection;
    int64_t rows;           // of weights; a fit lowers this if it has fewer than there is room for
    Components *components; // for the kinds that have them
    bool proven_regular;    // set by a fit that has itself shown the covariance to have full rank
    ClassRule *rule;        // for a classifier
} Fitted;

// A background that suits no model, such as a singular one, is STATUS_FILE.
typedef bool Fit(const Background *background, Fitted *fitted, Error *error);

#define DECLARE_FIT(id, name, ...) Fit fit_##name;
MODEL_KINDS(DECLARE_FIT)

extern Fit *const model_fits[]; // by ModelId
