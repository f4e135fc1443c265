// The header of a classic (CDF-1, 2 or 5) netCDF file.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Fails where the file is shorter than its header says, as the netCDF library would read the rest as zeros.
// Files of any other kind pass.
bool netcdf_check_size(const char *path, Error *error);

// Where a classic file's variable starts, if it is one unbroken run of `bytes`. Otherwise 0.
int64_t netcdf_find_values(const char *path, const char *name, int64_t bytes);
