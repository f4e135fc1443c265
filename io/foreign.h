// Keeps outputs off the rasters that hsicov did not write. `hsicov pca -o *.tif` names a cube as its output.
#pragma once

#include "base/error.h"
#include "core/settings.h"

// Refuses an output that names such a raster, with STATUS_OPTIONS. `path` may be NULL.
bool foreign_check(const char *path, Writing writing, Error *error);
