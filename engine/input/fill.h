// Fill that a file does not declare: what to look for, and the refusal if it is found.
#pragma once

#include "core/counts.h"
#include "engine/input/input.h"

// For an input whose validity is settled.
FillSearch fill_search_for(const Input *input, const NodataChoice *choice);

// Fails if `counts`, which are of the input's pixels, show such fill. The message has the --nodata that is
// right.
bool fill_check(const Input *input, const PixelCounts *counts, Error *error);
