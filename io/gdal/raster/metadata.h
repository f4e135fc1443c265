#pragma once

#include "io/common/file_source.h"
#include "io/gdal/calls.h"

// Fills in the product, the invalid values and the lists, and takes out alpha bands, so it comes last in
// opening a raster. Fails only when out of memory.
bool raster_metadata(FileSource *opened, GDALDatasetH dataset, Drivers drivers, Error *error);
