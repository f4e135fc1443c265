// Finds the chunks that a Zarr array lacks, where they would read as zeros.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/array/choice.h"

// Makes the cube's nodata unusable if there are any, so that a run must say what they are. Call it inside a
// locked trap.
bool zarr_check_chunks(FileSource *opened, const Catalogue *catalogue, Error *error);
