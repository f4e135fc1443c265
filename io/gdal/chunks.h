// The reader of files whose chunks hsicov decodes itself, each on the thread that needs it.
#pragma once

#include "io/common/brick.h"
#include "io/common/file.h"

#include <libdeflate.h>

typedef struct {
    int64_t lines, samples, bands;
} ChunkShape;

// A format's decoder starts with this. It belongs to one thread at a time.
typedef struct ChunkReader {
    Reader reader;
    // `chunk` comes with its window and number of bands, which may pass the cube's edges. This points it to
    // the values, and may clip it to the cube.
    bool (*decode)(struct ChunkReader *self, int64_t first_band, Brick *chunk, Error *error);
    void (*release)(struct ChunkReader *self); // or NULL

    const Cube *cube;
    Bytes *file;
    ChunkShape shape;
    const int64_t *bands;
    int64_t band_count;
    struct libdeflate_decompressor *inflater;
    char *buffers[2];
    int64_t capacity; // of each buffer: a chunk, and what compression may add
} ChunkReader;

// Chunks of this size or more are left to GDAL.
#define LARGEST_DECODED_CHUNK (2 * GIB)

// Sets the cube's chunk size, and the memory that a reader takes.
void chunks_describe(Cube *cube, ChunkShape shape);

// Makes a zeroed structure of `size` bytes that starts with a ChunkReader. The caller sets decode and
// release.
void *chunks_open(size_t size, const Cube *cube, ChunkShape shape, const int64_t *bands, int64_t band_count,
                  Error *error);

// This is the ReadSomeBands (io/common/spill.h) of such a reader.
bool chunks_read_some(Reader *reader, Window window, int64_t first, int64_t count, void *values,
                      Error *error);

// Reports the chunk as damaged, and returns false.
bool chunk_is_damaged(const Cube *cube, const Brick *chunk, int64_t first_band, const char *why,
                      Error *error);
