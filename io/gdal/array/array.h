// The source for the arrays of netCDF, HDF and Zarr.
#pragma once

#include "io/common/file_source.h"

// Fails with no error where the file proves to be of another kind.
bool array_open(FileSource *opened, Error *error);
