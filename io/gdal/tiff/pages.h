#pragma once

#include "io/common/file_source.h"
#include "io/gdal/calls.h"

// GDAL reads only a TIFF's first page. Refuses a stack of like pages, and warns of any others. Call it inside
// a trap.
bool check_tiff_pages(FileSource *opened, GDALDatasetH dataset, Error *error);
