#pragma once

#include "base/error.h"

// Refuses a Zarr store that this GDAL is too old for, and names the version that reads it. GDAL itself would
// merely leave the arrays out. Passes any other folder.
bool zarr_check_version(const char *folder, Error *error);

// Whether the array in `folder` keeps several chunks in each file. Call it inside a trap.
bool zarr_is_sharded(const char *folder);
