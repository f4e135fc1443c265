// One huge value can outweigh all the other pixels together. Components that are fitted to it spoil them all,
// so it is refused.
#pragma once

#include "engine/model/model.h"

// The scores that only such a value can pass, for the first `*count` of the model's `outputs`. Most models
// have none.
const double *wild_score_limits(const Model *model, int64_t outputs, int64_t *count, Arena *arena,
                                Error *error);

// A rebuilt pixel starts from the mean, which such a value has moved. This fails if a band's spread shows
// one.
bool wild_check_bands(const Model *model, const char *path, Error *error);
