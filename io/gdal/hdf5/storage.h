// Finds where the values of an HDF5 or netCDF-4 array lie, so that several threads can read them at once.
#pragma once

#include "io/gdal/array/choice.h"
#include "io/gdal/chunks.h"
#include "io/gdal/hdf5/library.h"

enum { MAX_FILTERS = 3 };

typedef enum { HDF5_FOR_GDAL, HDF5_PLAIN_VALUES, HDF5_KNOWN_CHUNKS } Hdf5Route;

typedef struct {
    Hdf5Route route;
    RawLayout layout; // For chunks, only its byte order counts.
    ChunkShape shape;
    Hdf5Filter filters[MAX_FILTERS]; // in the order of writing
    int filter_count;
    bool defers_gaps; // Unwritten chunks are looked for only once a reader meets one.

    const Catalogue *catalogue;
    GDALDatasetH file;
    const Hdf5Calls *calls;
    Hdf5Id dataset;
} Hdf5Storage;

// Call these two inside a locked trap. The first also lists the other files that hold values, and fails if
// one of a virtual dataset's is missing.
bool hdf5_storage_open(Hdf5Storage *storage, FileSource *opened, const Catalogue *catalogue, Error *error);
void hdf5_storage_close(const Hdf5Storage *storage);

// Fills a brick through GDAL, which knows what a chunk that was never written holds.
typedef bool ReadThroughGdal(const Source *source, int64_t first_band, Brick brick, Error *error);

Reader *hdf5_open_reader(const Hdf5Storage *storage, const Source *source, ReadThroughGdal *through_gdal,
                         const int64_t *bands, int64_t band_count, Error *error);
