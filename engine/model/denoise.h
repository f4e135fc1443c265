// The work of rebuilding each block from its scores. The bands that have no part in the components pass
// through.
#pragma once

#include "engine/model/model.h"
#include "stream/scoring.h"

typedef struct {
    Scoring scoring;
    const Input *input;
    const Model *model;
    int64_t *passing; // the cube's bands that pass through
    int64_t passing_count;
    Validity validity; // of those
    struct DenoiseWorker *workers;
    int worker_count;
} Denoising;

// The memory that a run must leave for it, before its model is known.
int64_t denoise_bytes(const Input *input);

// Describes the rebuilt cube. Its values are scaled if the model's are, and otherwise are as stored.
bool denoise_layout(const Input *input, const Model *model, RasterLayout *layout, Arena *arena, Error *error);

// Makes `denoising->scoring`, which must be set already, give its sink the rebuilt cube. A pixel that has no
// scores is NaN in every band, and so is an invalid value that passes through.
bool denoising_init(Denoising *denoising, const Input *input, const Model *model, Arena *arena, Error *error);
