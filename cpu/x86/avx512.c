#include "cpu/x86/pairs.h"

enum { WIDTH = 16, TILE_ROWS = 8, TILE_SLIVERS = 3 };

static bool usable(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni");
}

// Multiplies TILE_ROWS bands of `left` by `slivers` slivers of `right`, all in registers.
VNNI static inline ALWAYS_INLINE void tile(const int32_t *left, const int32_t *right, int64_t slivers,
                                           int64_t pairs, int32_t *out, int64_t stride)
{
    __m512i sums[TILE_ROWS][TILE_SLIVERS] = {0};
    for (int64_t at = 0; at < pairs * WIDTH; at += WIDTH) {
#pragma GCC unroll 8
        for (int row = 0; row < TILE_ROWS; row++) {
            const __m512i x = _mm512_set1_epi32(left[at + row]);
#pragma GCC unroll 4
            for (int64_t sliver = 0; sliver < slivers; sliver++) {
                const __m512i y = _mm512_load_si512(right + sliver * SLIVER_ROWS * WIDTH + at);
                // With the intrinsic, GCC copies every sum to another register and back.
                __asm__("vpdpwssd %2, %1, %0" : "+v"(sums[row][sliver]) : "v"(x), "v"(y));
            }
        }
    }
#pragma GCC unroll 8
    for (int row = 0; row < TILE_ROWS; row++)
#pragma GCC unroll 4
        for (int64_t sliver = 0; sliver < slivers; sliver++)
            _mm512_store_si512(out + row * stride + sliver * WIDTH, sums[row][sliver]);
}

VNNI static void multiply(const int32_t *left, const int32_t *right, int64_t slivers, int64_t pairs,
                          int32_t *out, int64_t stride)
{
    if (slivers == 1)
        tile(left, right, 1, pairs, out, stride);
    else if (slivers == 2)
        tile(left, right, 2, pairs, out, stride);
    else
        tile(left, right, TILE_SLIVERS, pairs, out, stride);
}

static void add(const Slice *slice, void *scratch, const KernelSums *totals)
{
    pairs_add(&(PairKernel){WIDTH, TILE_ROWS, TILE_SLIVERS, multiply}, slice, scratch, totals);
}

const Kernel kernel_avx512 = {KERNEL_AVX512, usable, 3072, 68e9, pairs_scratch_bytes, add};
