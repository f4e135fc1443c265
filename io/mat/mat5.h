// Reads MATLAB's files of version 5, which `save -v6` and `save -v7` write too. This lies in the GDAL module,
// as libmatio brings HDF5 with it, and that is slow to load. Version 7.3 is HDF5, and GDAL streams it.
#pragma once

#include "io/common/file_source.h"

bool mat5_open(FileSource *opened, Error *error);
