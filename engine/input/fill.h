// Fill that a file does not declare: what to look for, and the refusal if it is found.
#pragma once

#include "core/counts.h"
#include "stream/selection.h"

// For a selection whose validity is settled.
FillSearch fill_search_for(const Selection *selection, const NodataChoice *choice);

// Fails if `counts`, which are of the selected pixels, show such fill. The message has the --nodata that is
// right.
bool fill_check(const Selection *selection, const PixelCounts *counts, Error *error);
