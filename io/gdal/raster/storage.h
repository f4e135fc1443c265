// Looks through a raster, and the members of a VRT, before any pixel is read. Call this inside a trap.
#pragma once

#include "io/common/file_source.h"
#include "io/gdal/tiff/checksums.h"

// This describes the files that hold the pixels: the raster itself, or the members of a VRT.
typedef struct {
    int64_t chunk_lines, chunk_samples;
    int64_t pixel_bytes;      // that reading one pixel of every band brings into GDAL's cache
    int64_t driver_bytes;     // buffers and tables that stay while the files are open
    bool misaligned;          // the chunks of some member may lie off the grid
    bool raw_bands;           // A VRT has raw bands, whose file handles GDAL shares between datasets.
    bool by_band;             // decoding one band decodes no other
    bool in_order;            // it can be decoded only from its first line
    bool arrays;              // netCDF or HDF5 holds some of it
    int64_t unwritten_chunks; // that HDF5 members lack, and that would read as zeros
    Checksums checksums;
} RasterStorage;

// Also lists the cube's files, and refuses what GDAL would silently read as zeros, or misread.
bool storage_inspect(FileSource *opened, GDALDatasetH dataset, RasterStorage *storage, Error *error);
