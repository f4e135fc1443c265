// Vectors of either width, and stored values as doubles in them. The file that includes this first defines
// LANES, the doubles in a vector: 4 for AVX2, or 8 for AVX-512.
#pragma once

#include "cpu/x86/targets.h"

#if LANES == 8
#define DOUBLES __attribute__((target("avx512f,fma")))
#define PACKED(operation) _mm512_##operation##_pd
#define PACKED_FLOATS(operation) _mm512_##operation##_ps
#define WIDEN(floats) _mm512_cvtps_pd(_mm256_loadu_ps(floats))
#define WIDEN_AS(from, bytes) _mm512_cvtepi32_pd(_mm256_cvt##from##_epi32(bytes))
#define WIDEN_INTS(ints) _mm512_cvtepi32_pd(_mm256_loadu_si256((const void *)(ints)))
typedef __m512d Doubles;
typedef __m512 Floats;
typedef __m256 NarrowedDoubles;
#else
#define DOUBLES __attribute__((target("avx2,fma")))
#define PACKED(operation) _mm256_##operation##_pd
#define PACKED_FLOATS(operation) _mm256_##operation##_ps
#define WIDEN(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))
#define WIDEN_AS(from, bytes) _mm256_cvtepi32_pd(_mm_cvt##from##_epi32(bytes))
#define WIDEN_INTS(ints) _mm256_cvtepi32_pd(_mm_loadu_si128((const void *)(ints)))
typedef __m256d Doubles;
typedef __m256 Floats;
typedef __m128 NarrowedDoubles;
#endif

// Calls `function` with a constant type first, which gives each type that `widen` takes loops of its own.
#define FOR_TYPE(type, function, ...)                                                                        \
    ((type) == TYPE_UINT8     ? function(TYPE_UINT8, __VA_ARGS__)                                            \
     : (type) == TYPE_INT8    ? function(TYPE_INT8, __VA_ARGS__)                                             \
     : (type) == TYPE_UINT16  ? function(TYPE_UINT16, __VA_ARGS__)                                           \
     : (type) == TYPE_INT16   ? function(TYPE_INT16, __VA_ARGS__)                                            \
     : (type) == TYPE_INT32   ? function(TYPE_INT32, __VA_ARGS__)                                            \
     : (type) == TYPE_FLOAT32 ? function(TYPE_FLOAT32, __VA_ARGS__)                                          \
                              : function(TYPE_FLOAT64, __VA_ARGS__))

// LANES adjacent values of a type for which type_widens holds. It may read 16 bytes where it needs fewer.
DOUBLES static inline ALWAYS_INLINE Doubles widen(SampleType type, const void *values, int64_t index)
{
    const char *at = (const char *)values + index * type_bytes(type);
    switch (type) {
    case TYPE_UINT8:
        return WIDEN_AS(epu8, _mm_loadu_si128((const void *)at));
    case TYPE_INT8:
        return WIDEN_AS(epi8, _mm_loadu_si128((const void *)at));
    case TYPE_UINT16:
        return WIDEN_AS(epu16, _mm_loadu_si128((const void *)at));
    case TYPE_INT16:
        return WIDEN_AS(epi16, _mm_loadu_si128((const void *)at));
    case TYPE_INT32:
        return WIDEN_INTS(at);
    case TYPE_FLOAT32:
        return WIDEN((const float *)at);
    default:
        return PACKED(loadu)((const double *)at);
    }
}

DOUBLES static inline ALWAYS_INLINE void transpose(Doubles rows[LANES])
{
    Doubles pairs[LANES];
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = PACKED(unpacklo)(rows[i], rows[i + 1]);
        pairs[i + 1] = PACKED(unpackhi)(rows[i], rows[i + 1]);
    }
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
#if LANES == 8
        const Doubles a = _mm512_shuffle_f64x2(pairs[i], pairs[i + 2], 0x88),
                      b = _mm512_shuffle_f64x2(pairs[i], pairs[i + 2], 0xdd);
        const Doubles c = _mm512_shuffle_f64x2(pairs[i + 4], pairs[i + 6], 0x88),
                      d = _mm512_shuffle_f64x2(pairs[i + 4], pairs[i + 6], 0xdd);
        rows[i] = _mm512_shuffle_f64x2(a, c, 0x88);
        rows[i + 2] = _mm512_shuffle_f64x2(b, d, 0x88);
        rows[i + 4] = _mm512_shuffle_f64x2(a, c, 0xdd);
        rows[i + 6] = _mm512_shuffle_f64x2(b, d, 0xdd);
#else
        rows[i] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x20);
        rows[i + 2] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x31);
#endif
    }
}
