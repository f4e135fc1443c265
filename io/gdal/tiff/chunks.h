// Decodes the strips and tiles of a DEFLATE GeoTIFF. libtiff stops once it has enough bytes, and so misses
// damage that only the checksum shows.
#pragma once

#include "io/gdal/calls.h"
#include "io/gdal/chunks.h"

typedef struct {
    ChunkShape stored; // a TIFF strip or tile
    ChunkShape shape;  // what is decoded at a time: the same, or one line of a large TIFF strip
    bool streamed;
    bool big_endian;
    int predictor;
    bool plain; // GDAL would deliver the values as they are stored
} TiffStorage;

// Call these three inside a trap. The first gives a chunk's "OFFSET" or "SIZE", or 0 if the file leaves it
// out.
int64_t tiff_chunk_item(GDALDatasetH dataset, const char *name, int64_t band, int64_t column, int64_t row);
// Returns the lines of a TIFF strip or tile as it is stored. GDAL presents a single tall strip of bytes as
// many strips of one line.
int64_t tiff_stored_lines(GDALDatasetH dataset, const char *path);
// Returns false for any other codec than DEFLATE.
bool tiff_describe(GDALDatasetH dataset, const char *path, TiffStorage *storage);

// Returns the memory that a reader takes to know where the chunks lie.
int64_t tiff_index_bytes(const TiffStorage *storage, const Cube *cube);

// The storage must be `plain`. The cube is BIP where a chunk has several bands.
Reader *tiff_open_reader(const TiffStorage *storage, const Cube *cube, const int64_t *bands,
                         int64_t band_count, Error *error);

// Checks the chunks under a window of a file whose pixels GDAL decodes.
bool tiff_verify(const TiffStorage *storage, const Cube *cube, Window window, Error *error);
