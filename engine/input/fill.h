// Fill that a file does not declare: what to look for, and the refusal if it is found.
#pragma once

#include "core/counts.h"
#include "stream/selection.h"

// Chooses what to look for. The selection's validity must be set.
FillSearch fill_search_for(const Selection *selection, const NodataChoice *choice);

// Fails if `counts`, which are of the selected pixels, show undeclared fill. The message gives the --nodata
// that would cure it.
bool fill_check(const Selection *selection, const PixelCounts *counts, Error *error);
