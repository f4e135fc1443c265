// Reads one stored value of any type, on the host or the GPU.
#pragma once

#include "core/cube.h"

#include <math.h>

#define ALWAYS_INLINE __attribute__((always_inline))

// A GPU keeps an array in registers only if the loops over it are unrolled, and only then overlaps its loads.
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#define PARTLY_UNROLLED _Pragma("unroll 16")
#else
#define UNROLLED
#define PARTLY_UNROLLED
#endif

// Puts a function's AVX2 and AVX-512 builds beside the plain one, chosen when the program loads. That choice
// runs before ThreadSanitizer is ready for it.
#if !defined(__x86_64__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define VECTORISED
#elif __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("default", "avx2", "arch=x86-64-v4")))
#else
#define VECTORISED __attribute__((target_clones("default", "avx2")))
#endif

// Returns whether AVX2 has an instruction that turns a vector of this type into doubles.
PORTABLE bool type_widens(SampleType type)
{
    return type != TYPE_UINT32 && type != TYPE_UINT64 && type != TYPE_INT64;
}

// Reads a value of an 8- or 16-bit type.
PORTABLE ALWAYS_INLINE int32_t small_sample(const void *values, SampleType type, int64_t index)
{
    return type == TYPE_UINT8    ? ((const uint8_t *)values)[index]
           : type == TYPE_INT8   ? ((const int8_t *)values)[index]
           : type == TYPE_UINT16 ? ((const uint16_t *)values)[index]
                                 : ((const int16_t *)values)[index];
}

// The value less `origin`. A 64-bit integer is split, so that its low bits survive a nearby origin.
PORTABLE ALWAYS_INLINE double sample_minus(const void *values, SampleType type, int64_t index, double origin)
{
    switch (type) {
    case TYPE_UINT32:
        return ((const uint32_t *)values)[index] - origin;
    case TYPE_INT32:
        return ((const int32_t *)values)[index] - origin;
    case TYPE_FLOAT32:
        return ((const float *)values)[index] - origin;
    case TYPE_FLOAT64:
        return ((const double *)values)[index] - origin;
    case TYPE_UINT64: {
        const uint64_t value = ((const uint64_t *)values)[index], low = value & 0x7ff;
        return ((double)(value - low) - origin) + (double)low;
    }
    case TYPE_INT64: {
        const int64_t value = ((const int64_t *)values)[index], low = value & 0x7ff;
        return ((double)(value - low) - origin) + (double)low;
    }
    default:
        return small_sample(values, type, index) - origin;
    }
}

// What rounding dropped from a - b, by Knuth's two-sum.
PORTABLE ALWAYS_INLINE double lost_in_difference(double a, double b)
{
    const double difference = a - b, taken = a - difference;
    return (a - (difference + taken)) + (taken - b);
}

// Returns what a back end sums, less `origin`: the value, or its difference to the one `neighbour` further
// on. A difference is rounded only after the origin is subtracted, as the origin may be nearly all of it.
PORTABLE ALWAYS_INLINE double observation_minus(const void *values, SampleType type, int64_t index,
                                                int64_t neighbour, double origin)
{
    if (!neighbour)
        return sample_minus(values, type, index, origin);
    const double a = sample_minus(values, type, index, 0),
                 b = sample_minus(values, type, index + neighbour, 0);
    double lost = lost_in_difference(a, b);
    if (type == TYPE_INT64 || type == TYPE_UINT64)
        lost += sample_minus(values, type, index, a) - sample_minus(values, type, index + neighbour, b);
    return ((a - b) - origin) + lost;
}

// Float32 sums this many centred products to within 130 x 2^-24 < 1e-5 of sigma_i sigma_j, whatever the data.
enum { SINGLE_SLICE = 128 };

// Whether float32 products of a band would vanish, given its first value and its largest distance from that.
PORTABLE bool underflows_single(double origin, double reach)
{
    const double size = reach > 0 ? reach : fabs(origin);
    return size > 0 && size < 0x1p-55;
}
