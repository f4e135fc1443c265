// Values that an HDF5 file lacks, and that HDF5 makes up without an error. Call these inside a locked trap.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/hdf5/library.h"

// Refuses a virtual dataset that has a source which cannot be opened, and lists its sources among the files.
bool hdf5_check_sources(const Hdf5Calls *hdf5, Hdf5Id dataset, FileSource *opened, Error *error);

// Marks the cube's fill as unusable if unwritten chunks would read as zeros that are not fill.
bool hdf5_check_chunks(const Hdf5Calls *hdf5, Hdf5Id dataset, int band_axis, FileSource *opened,
                       Error *error);

// For a VRT's member, which GDAL reads into buffers of its own. With no `variable`, every array is checked.
bool hdf5_check_member(const char *path, const char *variable, Error *error);
