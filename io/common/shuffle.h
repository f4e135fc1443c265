// Rearranges values in memory after they are read.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Reverses each value of `size` bytes, which is 2, 4 or 8.
void swap_bytes(char *at, const char *end, int64_t size);

// Swaps the bytes only if `size` is above 1 and the values are not in the machine's byte order.
void to_machine_order(char *at, const char *end, int64_t size, bool big_endian);

// Each record has `band_bytes` for every band from `first_band` on. Copies those of `bands`, and returns the
// end of what was written.
char *pick_bands(char *out, const char *in, int64_t records, int64_t record_bytes, const int64_t *bands,
                 int64_t band_count, int64_t first_band, int64_t band_bytes);
