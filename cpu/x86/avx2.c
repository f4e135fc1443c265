#include "cpu/x86/pairs.h"
#include "cpu/x86/winograd.h"

enum { WIDTH = 8, TILE_ROWS = 4, TILE_SLIVERS = 2 };

static bool usable(void)
{
    return __builtin_cpu_supports("avx2");
}

// Multiplies TILE_ROWS bands of `left` by `slivers` slivers of `right`, all in registers.
AVX2 static inline ALWAYS_INLINE void tile(const int32_t *left, const int32_t *right, int64_t slivers,
                                           int64_t pairs, int32_t *out, int64_t stride)
{
    __m256i sums[TILE_ROWS][TILE_SLIVERS] = {0};
#pragma GCC unroll 8
    for (int64_t at = 0; at < pairs * WIDTH; at += WIDTH)
#pragma GCC unroll 8
        for (int row = 0; row < TILE_ROWS; row++) {
            const __m256i x = _mm256_set1_epi32(left[at + row]);
#pragma GCC unroll 4
            for (int64_t sliver = 0; sliver < slivers; sliver++) {
                const __m256i y =
                    _mm256_load_si256((const void *)(right + sliver * SLIVER_ROWS * WIDTH + at));
                sums[row][sliver] = _mm256_add_epi32(sums[row][sliver], _mm256_madd_epi16(x, y));
                // Stops the compiler from gathering the multiplies first, which spills the sums.
                __asm__("" : "+x"(sums[row][sliver]));
            }
        }
    for (int row = 0; row < TILE_ROWS; row++)
        for (int64_t sliver = 0; sliver < slivers; sliver++)
            _mm256_store_si256((void *)(out + row * stride + sliver * WIDTH), sums[row][sliver]);
}

AVX2 static void multiply(const int32_t *left, const int32_t *right, int64_t slivers, int64_t pairs,
                          int32_t *out, int64_t stride)
{
    if (slivers == 1)
        tile(left, right, 1, pairs, out, stride);
    else
        tile(left, right, TILE_SLIVERS, pairs, out, stride);
}

static int64_t scratch_bytes(int64_t stride)
{
    return max64(winograd_scratch_bytes(stride), pairs_scratch_bytes(stride));
}

static void add(const Slice *slice, void *scratch, const KernelSums *totals)
{
    const int64_t done = winograd_add(slice, scratch, totals);
    Slice rest = *slice;
    rest.pixels += done;
    rest.count -= done;
    if (rest.count)
        pairs_add(&(PairKernel){WIDTH, TILE_ROWS, TILE_SLIVERS, multiply}, &rest, scratch, totals);
}

const Kernel kernel_avx2 = {KERNEL_AVX2, usable, 3072, 65e9, scratch_bytes, add};
