// Applies a raster's alpha bands and masks. Call this inside a trap.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/calls.h"

// Takes the alpha bands out of the cube, and makes them and GDAL's mask the cube's mask. A layer reads as 0
// where it is masked. Returns GDAL's numbers of the bands that are left, or NULL on failure.
const int *masked_wrap(FileSource *opened, GDALDatasetH dataset, Drivers drivers, Error *error);
