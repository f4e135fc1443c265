// Reads cubes that are stored as plain values. Most runs spend their reading time here.
#pragma once

#include "core/cube.h"
#include "io/common/file.h"

// How the values lie in the file, beyond what Cube says.
typedef struct {
    int64_t offset, end; // in bytes
    bool big_endian;
    bool compressed;
} RawLayout;

// Takes over `bytes`, on failure too. `cube` outlives the reader.
Reader *raw_open(const Cube *cube, const RawLayout *layout, Bytes *bytes, const int64_t *bands,
                 int64_t band_count, Error *error);

int64_t raw_reader_bytes(const Cube *cube);
