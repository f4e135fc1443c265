// The work of keeping only each pixel's best target.
#pragma once

#include "engine/model/model.h"
#include "stream/scoring.h"

enum { BEST_OUTPUTS = 2 }; // the target's number, and its score

// Makes `scoring`, which the caller has set, give its sink those.
void best_init(Scoring *scoring, const Model *model);
