// Reaches the HDF5 file behind one of GDAL's datasets. Call these inside a locked trap.
#pragma once

#include "io/gdal/calls.h"
#include "io/gdal/hdf5/library.h"

// Returns the identifier of the file that GDAL's HDF5 driver has last opened from `path`, or -1.
Hdf5Id hdf5_newest_file(const Hdf5Calls *hdf5, const char *path);

// GDAL's HDF5 driver finds the attribute DIMENSION_LABELS in any letter case, opens it in capitals, and
// aborts the process if that fails. NEON's files have one named Dimension_Labels. This returns whether the
// file, which that driver must have open, has such a name on `array`, or on any array if that is NULL.
bool hdf5_would_abort_gdal(const char *path, const char *array);
