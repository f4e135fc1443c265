#include "cpu/x86/float_sliver.h"

#include "cpu/x86/targets.h"

enum { LINE = 64 / sizeof(float), AHEAD = 2 * LINE, INTO_L2 = 2 };

typedef float SliverPixel[SLIVER_BANDS];

// Transposes four adjacent pixels of eight bands.
AVX2 static inline void transpose(const float *const rows[SLIVER_BANDS], int64_t at, SliverPixel *out)
{
    __m256 bands[4];
    for (int i = 0; i < 4; i++)
        bands[i] = _mm256_loadu2_m128(rows[i + 4] + at, rows[i] + at);
    for (int i = 0; i < 4; i += 2) {
        const __m256 first =
            i ? _mm256_unpackhi_ps(bands[0], bands[1]) : _mm256_unpacklo_ps(bands[0], bands[1]);
        const __m256 second =
            i ? _mm256_unpackhi_ps(bands[2], bands[3]) : _mm256_unpacklo_ps(bands[2], bands[3]);
        _mm256_store_ps(out[i], _mm256_shuffle_ps(first, second, 0x44));
        _mm256_store_ps(out[i + 1], _mm256_shuffle_ps(first, second, 0xee));
    }
}

// Loads a sliver of BIL or BSQ. Meanwhile the next sliver is fetched into the cache.
AVX2 static void load_planar(const FloatSlice *slice, const float *values, int64_t first_band,
                             SliverPixel *out)
{
    const uint32_t *pixels = slice->pixels;
    const int64_t count = slice->count, next_sliver = SLIVER_BANDS * slice->band_stride;
    const float *rows[SLIVER_BANDS];
    for (int i = 0; i < SLIVER_BANDS; i++)
        rows[i] = values + min64(first_band + i, slice->bands - 1) * slice->band_stride;
    for (int64_t p = 0; p < count;) {
        const int64_t at = pixels[p];
        if (p + LINE <= count && pixels[p + LINE - 1] - at == LINE - 1) {
            for (int i = 0; i < SLIVER_BANDS; i++)
                __builtin_prefetch(rows[i] + at + next_sliver, 0, INTO_L2);
            for (int i = 0; i < LINE; i += 4)
                transpose(rows, at + i, out + p + i);
            p += LINE;
        } else {
            for (int i = 0; i < SLIVER_BANDS; i++)
                out[p][i] = rows[i][at];
            p++;
        }
    }
}

AVX2 static void load_interleaved(const FloatSlice *slice, const float *values, int64_t first_band,
                                  SliverPixel *out)
{
    const uint32_t *pixels = slice->pixels;
    for (int64_t p = 0, count = slice->count; p < count; p++) {
        const float *pixel = values + pixels[p] + first_band;
        __builtin_prefetch(pixel + AHEAD, 0, INTO_L2);
        _mm256_store_ps(out[p], _mm256_loadu_ps(pixel));
    }
}

void float_sliver_load(FloatSliver *sliver, const FloatSlice *slice, int64_t first_band)
{
    void (*load)(const FloatSlice *, const float *, int64_t, SliverPixel *) =
        slice->band_stride == 1 ? load_interleaved : load_planar;
    load(slice, slice->values, first_band, sliver->values);
    if (slice->neighbour)
        load(slice, (const float *)slice->values + slice->neighbour, first_band, sliver->neighbours);
}
