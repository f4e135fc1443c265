// A model apart from the cubes that it was fitted to: fitted to sums that are in memory, or applied to
// another cube.
#pragma once

#include "core/sink.h"
#include "engine/model/model.h"

// `sums` hold all their groups. `noise` is NULL unless the kind needs it.
bool model_fit_sums(const Context *context, const Training *training, const Sums *sums, const Sums *noise,
                    Model *model, Error *error);

// Gives the input the model's bands and units, and refuses one that the model is not for.
bool model_admit(const Context *context, const Model *model, Input *input, Error *error);
// Scores an input that has been admitted. `held_bytes` is what the caller keeps in memory meanwhile.
bool model_apply(Context *context, const Model *model, const Input *input, Sink *sink, int64_t held_bytes,
                 ProgressSpan span, Error *error);
