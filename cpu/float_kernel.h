// The kernels that sum wide types in float64's accuracy. Each widens, centres and packs a slice by itself.
#pragma once

#include "core/cube.h"
#include "core/settings.h"

typedef struct {
    const void *values;     // readable for 64 bytes past the last one
    const uint32_t *pixels; // where each pixel's first band is; rising
    int64_t count;
    int64_t bands, band_stride; // the stride is 1 for BIP; otherwise the samples are adjacent
    int64_t neighbour;          // as in Block
    SampleType type;            // one for which type_widens holds
} FloatSlice;

// Only products[i * stride + j] with j <= i mean anything. Every array has room for `stride` bands.
typedef struct {
    double *products;
    int64_t stride;            // the bands, rounded up to 16
    double *origins, *offsets; // the slice's mean is their sum
    double *gaps;              // see cell_join_mean
} FloatSums;

typedef struct FloatKernel {
    const char *name; // for people
    KernelChoice choice;
    bool (*usable)(void);
    int64_t slice_pixels; // the most in one call
    int64_t pixel_step;   // it pads a slice to a multiple of this
    double rate;          // products a second on one thread of a busy machine, for choosing a device
    int64_t (*scratch_bytes)(int64_t stride);
    // Packs the slice into `scratch`, which is aligned to 64 bytes, and sets the origins and offsets.
    // False leaves the slice to the fallback.
    bool (*pack)(const FloatSlice *slice, void *scratch, const FloatSums *sums);
    // Adds the centred products of the packed slice, and those of the gaps.
    void (*multiply)(const FloatSlice *slice, void *scratch, const FloatSums *sums);
    const struct FloatKernel *fallback; // NULL if `pack` takes every slice
    int64_t fewest_bands;               // with fewer, the fallback is quicker, or BLAS if there is none
    bool only_float32;                  // the fallback takes the other types
} FloatKernel;

// The best of that instruction set, or with KERNEL_AUTO of all. NULL leaves floats to BLAS.
const FloatKernel *float_kernel_find(KernelChoice choice);
