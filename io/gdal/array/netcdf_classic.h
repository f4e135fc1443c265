// Parses the header of a classic (CDF-1, 2 or 5) netCDF file.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Fails where the file is shorter than its header says, as the netCDF library would read the rest as zeros.
// Files of any other kind pass.
bool netcdf_check_size(const char *path, Error *error);

// Returns the offset of a classic file's variable if that is one unbroken run of `bytes`, and otherwise 0.
int64_t netcdf_find_values(const char *path, const char *name, int64_t bytes);
