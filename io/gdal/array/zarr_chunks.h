// Finds the chunks of a Zarr array that are missing or were rewritten, which GDAL would read without an
// error.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/array/choice.h"

// Makes the cube's nodata unusable if there are any, so that a run must say what they are. Call it inside a
// locked trap.
bool zarr_check_chunks(FileSource *opened, const Catalogue *catalogue, Error *error);

// Fails the visit if a remote store has been rewritten since its first chunk was read. Call it inside a trap.
void zarr_check_unchanged(const Cube *cube);
