#pragma once

#include "io/common/file_source.h"
#include "io/gdal/calls.h"

// Fills in the product, the invalid values and the lists, and takes out alpha bands, so it comes last in
// opening a raster. Fails when out of memory, and for a mask whose palette contradicts it.
bool raster_metadata(FileSource *opened, GDALDatasetH dataset, Drivers drivers, Error *error);
