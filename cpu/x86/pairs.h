// What the AVX2 and AVX-512 kernels share. Both multiply 16-bit pairs into 32-bit sums, which wrap. The
// wrapped sum gives the low 32 bits of the answer, and any estimate within 2^31 of it gives the rest.
#pragma once

#include "cpu/kernel.h"
#include "cpu/x86/targets.h"

// Packed values are slivers of `width` bands. In a sliver, each pair of pixels has a row of `width` words,
// and each word holds one band of both pixels. Two extra rows keep the slivers out of each other's cache
// sets.
enum { SLIVER_ROWS = KERNEL_SLICE / 2 + 2 };

typedef struct {
    int64_t width; // 8 or 16
    int64_t tile_rows, tile_slivers;
    // Sets `out` to the products, modulo 2^32, of tile_rows bands of `left` by up to tile_slivers slivers.
    void (*multiply)(const int32_t *left, const int32_t *right, int64_t slivers, int64_t pairs, int32_t *out,
                     int64_t stride);
} PairKernel;

// These need AVX2.
int64_t pairs_scratch_bytes(int64_t stride);
void pairs_add(const PairKernel *kernel, const Slice *slice, void *scratch, const KernelSums *totals);
