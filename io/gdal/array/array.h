// The source for the arrays of netCDF, HDF and Zarr.
#pragma once

#include "io/common/file_source.h"

// Returns false with no error if the file proves to be of another format.
bool array_open(FileSource *opened, Error *error);
