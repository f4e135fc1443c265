// Rebuilds a cube from the scores of its kept components. The bands that have no part in them pass through.
#pragma once

#include "engine/input/input.h"
#include "engine/model/model.h"
#include "io/common/temp_cube.h"

// The memory that denoise takes.
int64_t denoise_bytes(const Context *context, const Input *input);

// Describes the rebuilt cube. Its values are scaled if the model's are, and otherwise are as stored.
bool denoise_layout(const Input *input, const Model *model, RasterLayout *layout, Arena *arena, Error *error);

// A pixel that has no scores is NaN in every band, and so is an invalid value that passes through.
bool denoise(Context *context, const Input *input, const Model *model, const TempCube *scores, Sink *sink,
             ProgressSpan span, Error *error);
