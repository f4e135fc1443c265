// The source for GDAL's classic rasters.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/calls.h"

bool gdal_raster_open(FileSource *opened, Drivers drivers, Error *error);
