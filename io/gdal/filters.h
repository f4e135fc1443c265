// Undoes what HDF5 and TIFF do to a chunk's bytes, apart from compressing them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// HDF5's shuffle stores the first bytes of all the values of `size` bytes, then their second bytes, and so
// on.
void undo_shuffle(char *out, const char *in, int64_t bytes, int64_t size);

// Whether the four bytes that follow `bytes` of data are HDF5's checksum of them.
bool fletcher32_matches(const char *data, int64_t bytes);

// These undo TIFF's predictors 2 and 3 in one row of `count` values, of which each pixel has `stride`.
void undo_differences(char *row, int64_t count, int64_t stride, int64_t size);
void undo_float_differences(char *out, char *row, int64_t count, int64_t stride, int64_t size);
