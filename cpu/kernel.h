// The exact integer kernels: one for each instruction set of x86-64, one through BLAS for other processors,
// and a plain one that says what they all compute.
#pragma once

#include "base/numbers.h"
#include "core/settings.h"

enum { KERNEL_SLICE = 1024 }; // the most pixels in one call

typedef struct {
    const int16_t *values;  // readable for 64 bytes past the last one
    const uint32_t *pixels; // where each pixel's first band is; rising
    int64_t count;
    int64_t bands, band_stride; // the stride is 1 for BIP; otherwise the samples are adjacent
    int16_t flip;               // is xor-ed into each value: INT16_MIN turns uint16 into x - 32768
} Slice;

// Running sums. Only products[i * stride + j] with j <= i mean anything, and only for real bands.
typedef struct {
    int64_t *products; // stride x stride
    int64_t *sums;     // stride
    int64_t stride;    // the bands, rounded up to 16
} KernelSums;

typedef struct {
    KernelChoice choice;
    bool (*usable)(void);
    int64_t block_pixels; // the smallest block on which it runs at full speed
    double rate;          // products a second on one thread of a busy machine, for choosing a device
    int64_t (*scratch_bytes)(int64_t stride);
    // The scratch is aligned to 64 bytes.
    void (*add)(const Slice *slice, void *scratch, const KernelSums *totals);
} Kernel;

extern const Kernel kernel_plain, kernel_blas;
extern const Kernel kernel_avx2, kernel_avx512, kernel_amx; // on x86-64 only

// NULL if this processor cannot run it. KERNEL_AUTO gives the best that it can.
const Kernel *kernel_find(KernelChoice choice);
