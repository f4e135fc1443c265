// The float64 kernel, written once for both widths of vector. The file that includes it first defines LANES,
// SLICE_PIXELS and the shapes of its tiles.
//
// Zen 3 and later have adders beside their multipliers. There, two pixels in four go by Winograd's inner
// product, a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1, whose last two terms belong to one band each.
// Four products then take three multiplies. Every band is first scaled to a norm between 1 and 2, so that a
// large band's rounding does not swamp a small one.
#pragma once

#include "cpu/x86/doubles.h"

enum { STEP = 4 };          // pixels
enum { PANEL_BANDS = 128 }; // a panel of rows stays in the L2 cache
enum { MOST_ROWS = 8, MOST_VECTORS = 4 };

// A tile is `rows` bands by `vectors` x LANES bands, and its sums stay in registers.
typedef struct {
    int rows, vectors;
    bool winograd;
} TileShape;

// LANES bands, centred and scaled.
typedef struct {
    Doubles pixels[SLICE_PIXELS];
    Doubles scale;
    Doubles own_terms; // the sum of a0 a1
    Doubles padding;   // an odd length spreads these over the cache's sets
} PackedBands;

typedef struct {
    union {
        FloatSliver sliver;
        Doubles wide[2][SLICE_PIXELS]; // the values of other types, and their neighbours
    };
    PackedBands packed[];
} FmaScratch;

static bool has_spare_adders(void)
{
    return __builtin_cpu_is("amd") && !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
}

static int64_t scratch_bytes(int64_t stride)
{
    return (int64_t)sizeof(FmaScratch) + stride / LANES * (int64_t)sizeof(PackedBands);
}

// The largest power of two that is not above the root of `squares`.
DOUBLES static inline Doubles scale_of(Doubles squares)
{
    typedef int64_t Bits __attribute__((vector_size(sizeof(Doubles))));
    return (Doubles)((Bits)PACKED(sqrt)(PACKED(max)(squares, (Doubles){0})) & (Bits)PACKED(set1)(INFINITY));
}

// Returns the mean, less the origin.
DOUBLES static inline ALWAYS_INLINE Doubles pack_lanes(const BandLanes *lanes, PackedBands *packed)
{
    const BandSpread spread = lanes_measure(lanes);
    const Doubles scale = scale_of(spread.centred_squares);
    // A constant band has a scale of 0, which makes its products exactly 0.
    const Doubles shrink = 1 / PACKED(max)(scale, PACKED(set1)(0x1p-1000));
    Doubles sum = {0}, own_terms = {0};
    for (int64_t p = 0; p < lanes->count; p += STEP) {
        Doubles a[STEP];
        for (int i = 0; i < STEP; i++) {
            a[i] = lanes_observe(lanes, p + i, spread.mean) * shrink;
            packed->pixels[p + i] = a[i];
        }
        sum += (a[0] + a[1]) + (a[2] + a[3]);
        own_terms = PACKED(fmadd)(a[0], a[1], own_terms);
    }
    packed->scale = scale;
    packed->own_terms = own_terms;
    return lanes->origin_lost + spread.mean + sum * scale / (double)lanes->count;
}

// LANES bands of each pixel, `offset` values further on. Lanes past the last band hold anything.
DOUBLES static inline ALWAYS_INLINE void load_as(SampleType type, const FloatSlice *slice, int64_t first_band,
                                                 int64_t offset, Doubles *out)
{
    const uint32_t *pixels = slice->pixels;
    const void *values = slice->values;
    const int64_t count = slice->count;
    if (slice->band_stride == 1) {
        for (int64_t p = 0; p < count; p++)
            out[p] = widen(type, values, pixels[p] + first_band + offset);
        return;
    }
    int64_t rows[LANES];
    for (int i = 0; i < LANES; i++)
        rows[i] = min64(first_band + i, slice->bands - 1) * slice->band_stride + offset;
    for (int64_t p = 0; p < count;) {
        const bool adjacent = p + LANES <= count && pixels[p + LANES - 1] - pixels[p] == LANES - 1;
        Doubles bands[LANES];
        if (adjacent) {
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                bands[i] = widen(type, values, pixels[p] + rows[i]);
            transpose(bands);
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                out[p + i] = bands[i];
        }
        for (int i = 0; !adjacent && i < LANES; i++)
            out[p][i] = sample_minus(values, type, pixels[p] + rows[i], 0);
        p += adjacent ? LANES : 1;
    }
}

DOUBLES static void pack_wide(const FloatSlice *slice, FmaScratch *scratch, const FloatSums *sums)
{
    for (int64_t band = 0; band < slice->bands; band += LANES) {
        for (int64_t i = 0; i <= (slice->neighbour != 0); i++)
            FOR_TYPE(slice->type, load_as, slice, band, i * slice->neighbour, scratch->wide[i]);
        const BandLanes lanes = lanes_from(scratch->wide[0], scratch->wide[1], true, slice);
        PACKED(store)(sums->origins + band, lanes.origin);
        PACKED(store)(sums->offsets + band, pack_lanes(&lanes, &scratch->packed[band / LANES]));
    }
}

DOUBLES static bool pack(const FloatSlice *slice, void *memory, const FloatSums *sums)
{
    FmaScratch *scratch = memory;
    if (slice->type != TYPE_FLOAT32) {
        pack_wide(slice, scratch, sums);
        return true;
    }
    for (int64_t band = 0; band < slice->bands; band += LANES) {
        if (band % SLIVER_BANDS == 0)
            float_sliver_load(&scratch->sliver, slice, band);
        const BandLanes lanes = lanes_of(&scratch->sliver, slice, band % SLIVER_BANDS);
        PACKED(store)(sums->origins + band, lanes.origin);
        PACKED(store)(sums->offsets + band, pack_lanes(&lanes, &scratch->packed[band / LANES]));
    }
    return true;
}

// Adds STEP pixels to a tile's sums. `a` is its first row at the first of them.
DOUBLES static inline ALWAYS_INLINE void tile_step(TileShape shape, const double *a,
                                                   const PackedBands *columns, int64_t p,
                                                   Doubles totals[MOST_ROWS][MOST_VECTORS])
{
    const int paired_rows = shape.winograd ? shape.rows : 0, first_plain = shape.winograd ? 2 : 0;
#pragma GCC unroll 8
    for (int row = 0; row < paired_rows; row++)
#pragma GCC unroll 4
        for (int k = 0; k < shape.vectors; k++) {
            const Doubles *b = columns[k].pixels + p;
            totals[row][k] = PACKED(fmadd)(a[row] + b[1], a[LANES + row] + b[0], totals[row][k]);
        }
#pragma GCC unroll 4
    for (int i = first_plain; i < STEP; i++)
#pragma GCC unroll 8
        for (int row = 0; row < shape.rows; row++)
#pragma GCC unroll 4
            for (int k = 0; k < shape.vectors; k++)
                totals[row][k] =
                    PACKED(fmadd)(PACKED(set1)(a[i * LANES + row]), columns[k].pixels[p + i], totals[row][k]);
}

// The tile whose first band is `top` down the side, and `left` along the top.
DOUBLES static inline ALWAYS_INLINE void tile(TileShape shape, const PackedBands *packed, int64_t count,
                                              int64_t top, int64_t left, FloatSums sums)
{
    enum { LINE = 64 / sizeof(double), INTO_L2 = 2 };
    const PackedBands *rows = packed + top / LANES, *columns = packed + left / LANES;
    const int64_t lane = top % LANES;
    double *products = sums.products + top * sums.stride + left;
    for (int row = 0; row < shape.rows; row++)
        for (int column = 0; column < shape.vectors * LANES; column += LINE)
            __builtin_prefetch(products + row * sums.stride + column, 0, INTO_L2);
    Doubles totals[MOST_ROWS][MOST_VECTORS] = {0};
    for (int64_t p = 0; p < count; p += STEP)
        tile_step(shape, (const double *)(rows->pixels + p) + lane, columns, p, totals);
#pragma GCC unroll 8
    for (int row = 0; row < shape.rows; row++)
#pragma GCC unroll 4
        for (int64_t k = 0; k < shape.vectors; k++) {
            Doubles total = totals[row][k], *out = (Doubles *)(products + row * sums.stride) + k;
            if (shape.winograd)
                total -= rows->own_terms[lane + row] + columns[k].own_terms;
            const Doubles gaps = sums.gaps[top + row] * PACKED(load)(sums.gaps + left + k * LANES);
            *out += PACKED(fmadd)(total, rows->scale[lane + row] * columns[k].scale, gaps);
        }
}

DOUBLES static inline ALWAYS_INLINE void multiply(TileShape shape, const FloatSlice *slice,
                                                  const PackedBands *packed, FloatSums sums)
{
    for (int64_t panel = 0; panel < slice->bands; panel += PANEL_BANDS) {
        const int64_t bottom = min64(panel + PANEL_BANDS, slice->bands);
        for (int64_t left = 0; left < bottom; left += (int64_t)shape.vectors * LANES)
            for (int64_t top = max64(panel, left); top < bottom; top += shape.rows) {
                // Tiles on the diagonal are narrower. Each width needs a loop of its own.
                const int64_t vectors = (top - left) / LANES + 1;
                if (vectors >= shape.vectors)
                    tile(shape, packed, slice->count, top, left, sums);
                else if (vectors == 3)
                    tile((TileShape){shape.rows, 3, shape.winograd}, packed, slice->count, top, left, sums);
                else if (vectors == 2)
                    tile((TileShape){shape.rows, 2, shape.winograd}, packed, slice->count, top, left, sums);
                else
                    tile((TileShape){shape.rows, 1, shape.winograd}, packed, slice->count, top, left, sums);
            }
    }
}

DOUBLES static void multiply_plainly(const FloatSlice *slice, void *scratch, const FloatSums *sums)
{
    multiply((TileShape){PLAIN_ROWS, PLAIN_VECTORS, false}, slice, ((FmaScratch *)scratch)->packed, *sums);
}

DOUBLES static void multiply_by_winograd(const FloatSlice *slice, void *scratch, const FloatSums *sums)
{
    multiply((TileShape){WINOGRAD_ROWS, WINOGRAD_VECTORS, true}, slice, ((FmaScratch *)scratch)->packed,
             *sums);
}

// One band would leave most lanes empty, and is left to BLAS.
#define FMA_KERNEL(name, choice, usable, multiply, rate)                                                     \
    {                                                                                                        \
        name, choice, usable, SLICE_PIXELS, STEP, rate, scratch_bytes, pack, multiply, NULL, 2, false        \
    }
