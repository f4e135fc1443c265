// The work of giving each pixel its class, from the axes that a back end has projected it on.
#pragma once

#include "engine/model/model.h"
#include "stream/scoring.h"

// Returns the memory that one worker needs for labelling, or 0 if the method is no classifier.
int64_t labelling_bytes(const Settings *settings, int64_t bands);

// Makes `scoring`, which the caller has set, give its sink the labels.
void labelling_init(Scoring *scoring, const Model *model);

// Adds the input's training pixels to `counts`, which has a row for each class that they were labelled, and a
// column for each that the model gives them. `held_bytes` is what the caller keeps in memory meanwhile.
bool labelling_count(Context *context, const Model *model, const Input *input, int64_t held_bytes,
                     ProgressSpan span, int64_t *counts, Error *error);
