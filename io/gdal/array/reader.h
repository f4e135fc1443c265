// Reads the pixels of an array: as plain values, as chunks that hsicov decodes, or through GDAL.
#pragma once

#include "io/gdal/hdf5/storage.h"

#include <stdatomic.h>

// The `format` of an array's FileSource starts with this.
typedef struct {
    const Catalogue *catalogue;
    GDALMDArrayH array; // not always the catalogue's: see array_pixels_open
    GDALExtendedDataTypeH transfer;
    int64_t chunk_bands;
    bool own_handles; // each reader opens the array for itself, and none waits for another
    atomic_int open_readers;
    Hdf5Storage hdf5;
    RawLayout layout;
} ArrayPixels;

// Call these inside a locked trap. The first sets the cube's type. The second chooses how the pixels are
// read, once the cube is described.
bool array_pixels_open(ArrayPixels *pixels, const Catalogue *catalogue, Cube *cube, Error *error);
bool array_pixels_plan(FileSource *opened, Error *error);
void array_pixels_close(const ArrayPixels *pixels);
