// Fits pca, mnf or a detector to sums. The model outlives them, and applies to any cube of the same sensor.
#pragma once

#include "analysis/components.h"
#include "engine/context.h"
#include "engine/results/estimate.h"

// What a model is fitted to, beside the sums and the settings. The arrays are in the bands of the sums.
typedef struct {
    ModelKind kind;
    const double *noise;  // its covariance, for MODEL_MNF; otherwise NULL
    const double *target; // for METHOD_MF and METHOD_ACE
    int threads;
    const bool
        *good; // for each of the cube's bands, if it is to leave more out than the sums mark bad; or NULL
} ModelRecipe;

// Start from `Model model = {0}`, and end with model_free.
typedef struct {
    Arena arena;
    ModelKind kind;
    const char *name; // of its scores: "PC", "RX"
    // The bands that are live in the sums, the groups that were fitted last, and the scaling of the stored
    // values that the projections take. It has no origin and no wavelengths.
    SumsHeader header;
    int64_t rows;
    Score score;
    LocalRx local;           // its windows are 0 unless it is local RX, whose projection only gives the axes
    Projection *projections; // for each group; one that could not be fitted gives NaN
    // Of pca and mnf, in all the bands of the sums, and scaled if the header says so.
    int64_t summed_bands;
    const int64_t *summed_source_bands;
    Components components;
    double *mean;  // NaN in a dead band
    bool *varying; // false for a dead or constant band, which has no part in the components
    FailedGroups failed;
    const double *target; // in the units of the model; or NULL
} Model;

// Fits each group that `sums` holds. Call it again for the groups of each later turn.
bool model_fit(const Context *context, const ModelRecipe *recipe, const Sums *sums, ProgressSpan span,
               Model *model, Error *error);
void model_free(Model *model);

// The model's projections for the stored values of `cube`: its own, or a copy if the cube is scaled
// otherwise.
const Projection *model_projections_for(const Model *model, const Cube *cube, Arena *arena, Error *error);

// The settings of the RX detector that ranks pixels for --trim. Its distances do not depend on the scale.
static inline Settings model_settings_for_trim(const Settings *settings)
{
    return (Settings){.memory = settings->memory,
                      .bands = settings->bands,
                      .scaled = TOGGLE_OFF,
                      .ddof = settings->ddof,
                      .shrinkage = settings->shrinkage};
}

int64_t model_most_rows(const Settings *settings, ModelKind kind, int64_t bands);
// Whether the spectra of its components differ from their weights, and so take as much memory again.
bool model_has_own_spectra(const Settings *settings, ModelKind kind);
