// Serves the bytes inside a gzipped data file, for a reader that moves forward line by line.
#pragma once

#include "io/common/raw.h"

typedef struct {
    const char *path;
    int64_t size;        // of the compressed file
    int64_t stated_size; // of its contents, by the header or the gzip trailer; more is an error
} Archive;

// Only the rows of `bands` may be read. `cube` outlives the result.
Bytes *gzip_open(const Archive *archive, const Cube *cube, const RawLayout *layout, const int64_t *bands,
                 int64_t band_count, Error *error);

int64_t gzip_reader_bytes(const Cube *cube);
