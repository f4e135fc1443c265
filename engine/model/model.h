// Fits a model of any kind to sums. The model outlives them, and applies to any cube of the same sensor.
#pragma once

#include "analysis/classes.h"
#include "analysis/components.h"
#include "engine/input/input.h"
#include "engine/model/target.h"
#include "engine/results/estimate.h"

// What a model is fitted to, beside the sums and the settings.
typedef struct {
    const ModelKind *kind;
    const Input *input; // or NULL; its bad bands are left out, and a target's file is resampled to its bands
    const GivenTargets *targets; // or NULL
    ClassNames names;            // if there are any, they replace those of the sums
} Training;

static inline int64_t training_targets(const Training *training)
{
    return training->targets ? training->targets->count : 0;
}

// Start from `Model model = {0}`, and end with model_free.
typedef struct {
    Arena arena;
    const ModelKind *kind;
    SumsHeader summed; // of the sums; its groups are those that were fitted last
    SumsHeader header; // the same, in only the bands that the projections take; it has no wavelengths
    ProjectionShape shape;
    LocalRx local;           // for local RX
    Projection *projections; // for each group, of stored values; one that could not be fitted gives NaN
    FailedGroups failed;
    ClassRule rule; // of a classifier, whose classes are the groups of `summed`, while `header` has none

    // These are in all the bands of the sums, and are scaled if `header` says so.
    const double *noise; // its covariance, for the kinds that need it
    Targets targets;     // likewise
    Components components;
    double *mean;       // of a kind with components; NaN in a dead band
    double *deviations; // 0 for a dead or constant band, which has no part in the components
    bool noise_is_scaled, whitened;
} Model;

// For the kinds that need it, this comes before model_fit, which otherwise finds the noise by regression. The
// sums of the noise are not needed after it.
bool model_take_noise(const Context *context, const Sums *noise, Model *model, Error *error);
// Fits each group that `sums` holds. Call it again for the groups of each later turn.
bool model_fit(const Context *context, const Training *training, const Sums *sums, double progress,
               Model *model, Error *error);
void model_free(Model *model);

// The model's projections for the stored values of `cube`: its own, or a copy if the cube is scaled
// otherwise.
const Projection *model_projections_for(const Model *model, const Cube *cube, Arena *arena, Error *error);
