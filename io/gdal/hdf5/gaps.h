// Finds the values that a file lacks, which HDF5 would make up without an error. Call these inside a locked
// trap.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/hdf5/library.h"

// Refuses a virtual dataset that has a source which cannot be opened, and lists its sources among the files.
bool hdf5_check_sources(const Hdf5Calls *hdf5, Hdf5Id dataset, FileSource *opened, Error *error);

// Marks the cube's nodata as unusable if unwritten chunks would read as zeros that are not fill. This walks
// the index of all the chunks.
bool hdf5_check_chunks(const Hdf5Calls *hdf5, Hdf5Id dataset, int band_axis, Cube *cube, Arena *arena,
                       Error *error);

// Checks a VRT's member, and adds the chunks that would read as zeros to `unwritten`. With no `variable`,
// every array of the file is checked.
bool hdf5_check_member(const char *path, const char *variable, int64_t *unwritten, Error *error);
