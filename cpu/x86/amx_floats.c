// Float32 on AMX, as the digits of core/digits.h.
#define LANES 8
#include "core/digits.h"
#include "cpu/x86/doubles.h"
#include "cpu/x86/float_kernels.h"
#include "cpu/x86/tiles.h"

enum { BANDS = 16, PIXELS = 64 };                     // of a tile
enum { CHUNKS = 10, SLICE_PIXELS = CHUNKS * PIXELS }; // a left sliver stays in the L1 cache
enum { PANEL_SLIVERS = 32 };                          // so many slivers stay in the L2 cache
_Static_assert(SLICE_PIXELS <= (int)DIGIT_MOST_PIXELS, "the bound must hold");
_Static_assert(SLICE_PIXELS <= (int)SLIVER_PIXELS, "a slice must fit a sliver");

// 16 bands of a slice. They are cut as right operands, and transposed to make left ones.
typedef struct {
    AmxTile digits[DIGIT_COUNT][CHUNKS];
    _Alignas(64) double units[BANDS];
    bool uses_lowest; // digit 0 is zero throughout, unless a band comes near zero
} DigitSliver;

// Products whose digits add up to the same level share a sum. Entry [i][k] has the level 2 + 2 i + k.
typedef struct {
    AmxTile sums[3][3];
} LevelSums;

typedef struct {
    FloatSliver floats;
    DigitSliver left;
    DigitSliver slivers[];
} DigitScratch;

static int64_t scratch_bytes(int64_t stride)
{
    return (int64_t)sizeof(DigitScratch) + stride / BANDS * (int64_t)sizeof(DigitSliver);
}

// Picks byte `digit` of each lane for the words of the first half, and the next byte for the second.
AMX static inline __m512i digit_order(int digit)
{
    uint8_t order[64];
    for (int i = 0; i < 64; i++)
        order[i] = (uint8_t)(i % 32 / 4 * 8 + digit + i / 32);
    return _mm512_loadu_si512(order);
}

// Stores four pixels from `p` on, whose biased digits are the low bytes of their lanes. Returns digit 0.
AMX static inline ALWAYS_INLINE __m256i store_digits(const __m512i biased[4], int64_t p, int64_t half,
                                                     DigitSliver *sliver)
{
    __m256i digits[DIGIT_COUNT + 1];
#pragma GCC unroll 3
    for (int digit = 0; digit < DIGIT_COUNT; digit += 2) {
        __m512i two = {0};
        for (int i = 0; i < 4; i++)
            two = _mm512_mask_permutexvar_epi8(two, UINT64_C(0x1111111111111111) << i, digit_order(digit),
                                               biased[i]);
        two ^= _mm512_set1_epi8(INT8_MIN);
        digits[digit] = _mm512_castsi512_si256(two);
        digits[digit + 1] = _mm512_extracti64x4_epi64(two, 1);
    }
    for (int digit = 0; digit < DIGIT_COUNT; digit++)
        _mm256_store_si256((__m256i *)sliver->digits[digit] + p / 2 + half, digits[digit]);
    return digits[0];
}

// Fills one half of a sliver, from lanes of which `bands` are real. Returns whether the digits suffice.
AMX static bool cut(BandLanes lanes, int64_t bands, int64_t half, DigitSliver *sliver, double *offsets)
{
    const BandSpread spread = lanes_measure(&lanes);
    DigitGrid grids[LANES];
    Doubles centre = {0}, per_unit = {0};
    for (int i = 0; i < LANES; i++) {
        grids[i] = digit_grid(lanes.origin[i], spread.mean[i], i < bands ? spread.reach[i] : 0);
        centre[i] = grids[i].centre;
        per_unit[i] = grids[i].per_unit;
        sliver->units[half * LANES + i] = grids[i].unit;
    }
    const __mmask8 varying = _mm512_cmpneq_pd_mask(per_unit, (Doubles){0});
    // Adding this rounds to a whole number, and leaves its biased digits in the double's low bytes.
    const double rounder = 0x1.8p52 + (double)DIGIT_BIAS;
    Doubles sum = {0}, squares = {0}, remainder_squares = {0};
    __m256i lowest = {0};
    for (int64_t p = 0; p < round_up(lanes.count, PIXELS); p += 4) {
        __m512i biased[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            const Doubles units =
                _mm512_maskz_mul_pd(varying, lanes_observe(&lanes, p + i, centre), per_unit);
            const Doubles rounded = units + rounder, remainder = units - (rounded - rounder);
            biased[i] = (__m512i)rounded;
            sum += units;
            squares = _mm512_fmadd_pd(units, units, squares);
            remainder_squares = _mm512_fmadd_pd(remainder, remainder, remainder_squares);
        }
        lowest |= store_digits(biased, p, half, sliver);
    }
    sliver->uses_lowest |= !_mm256_testz_si256(lowest, lowest);
    for (int i = 0; i < LANES; i++) {
        if (!digits_suffice(grids[i], squares[i], remainder_squares[i]))
            return false;
        offsets[i] = lanes.origin_lost[i] + centre[i] + sum[i] * grids[i].unit / (double)lanes.count;
    }
    return true;
}

AMX static bool pack(const FloatSlice *slice, void *memory, const FloatSums *sums)
{
    // Part of a tile takes as long as all of it.
    if (slice->count < PIXELS)
        return false;
    DigitScratch *scratch = memory;
    for (int64_t band = 0; band < slice->bands; band += LANES) {
        DigitSliver *sliver = &scratch->slivers[band / BANDS];
        const int64_t half = band % BANDS / LANES;
        if (half == 0) {
            sliver->uses_lowest = false;
            _mm512_store_pd(sliver->units + LANES, (Doubles){0});
        }
        float_sliver_load(&scratch->floats, slice, band);
        const BandLanes lanes = lanes_of(&scratch->floats, slice, 0);
        _mm512_store_pd(sums->origins + band, lanes.origin);
        if (!cut(lanes, slice->bands - band, half, sliver, sums->offsets + band))
            return false;
    }
    return true;
}

static inline ALWAYS_INLINE void prefetch_tile(const AmxTile *tile)
{
    for (int row = 0; row < BANDS; row++)
        __builtin_prefetch(&tile->rows[row]);
}

// Multiplies digits a and a + 1 of the left by b and b + 1 of the right. Tiles 0 to 2 have the levels from a
// + b on.
AMX static void add_two_by_two(const DigitSliver *left, int a, const DigitSliver *right, int b,
                               int64_t chunks)
{
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        const AmxTile *low = &right->digits[b][chunk], *high = &right->digits[b + 1][chunk];
        _tile_loadd(4, &left->digits[a][chunk], 64);
        _tile_loadd(6, low, 64);
        prefetch_tile(low + 1);
        _tile_dpbssd(0, 4, 6);
        _tile_loadd(7, high, 64);
        prefetch_tile(high + 1);
        _tile_dpbssd(1, 4, 7);
        _tile_loadd(5, &left->digits[a + 1][chunk], 64);
        _tile_dpbssd(1, 5, 6);
        _tile_dpbssd(2, 5, 7);
    }
}

// Multiplies digit 0 of either side by digits 2 to 4 of the other. Tiles 0 to 2 have the levels from 2 on.
AMX static void add_lowest(const DigitSliver *left, const DigitSliver *right, int64_t chunks)
{
    for (int64_t chunk = 0; left->uses_lowest && chunk < chunks; chunk++) {
        _tile_loadd(4, &left->digits[0][chunk], 64);
        _tile_loadd(5, &right->digits[2][chunk], 64);
        _tile_dpbssd(0, 4, 5);
        _tile_loadd(6, &right->digits[3][chunk], 64);
        _tile_dpbssd(1, 4, 6);
        _tile_loadd(7, &right->digits[4][chunk], 64);
        _tile_dpbssd(2, 4, 7);
    }
    for (int64_t chunk = 0; right->uses_lowest && chunk < chunks; chunk++) {
        _tile_loadd(4, &right->digits[0][chunk], 64);
        _tile_loadd(5, &left->digits[2][chunk], 64);
        _tile_dpbssd(0, 5, 4);
        _tile_loadd(6, &left->digits[3][chunk], 64);
        _tile_dpbssd(1, 6, 4);
        _tile_loadd(7, &left->digits[4][chunk], 64);
        _tile_dpbssd(2, 7, 4);
    }
}

AMX static inline void take_sums(AmxTile sums[3])
{
    _tile_stored(0, &sums[0], 64);
    _tile_stored(1, &sums[1], 64);
    _tile_stored(2, &sums[2], 64);
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
}

// Tiles 0 to 2 are zero before and after.
AMX static void multiply_slivers(const DigitSliver *left, const DigitSliver *right, int64_t chunks,
                                 LevelSums *levels)
{
    _Static_assert(DIGIT_COUNT == 5 && DIGIT_LOWEST_LEVEL == 2, "these are the products that count");
    tiles_fence();
    add_lowest(left, right, chunks);
    add_two_by_two(left, 1, right, 1, chunks);
    take_sums(levels->sums[0]);
    add_two_by_two(left, 3, right, 1, chunks);
    add_two_by_two(left, 1, right, 3, chunks);
    take_sums(levels->sums[1]);
    add_two_by_two(left, 3, right, 3, chunks);
    take_sums(levels->sums[2]);
    tiles_fence();
}

// Joins the levels of half a row into products, which are still in the units of the two bands' digits.
AMX static inline Doubles join_levels(const LevelSums *levels, int64_t row, int64_t half)
{
    Doubles total = {0};
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 3; k++) {
            const __m256i sums = _mm256_load_si256((const __m256i *)&levels->sums[i][k].rows[row] + half);
            const double weight = (double)(UINT64_C(1) << 8 * (2 * i + k)) * (1 << 8 * DIGIT_LOWEST_LEVEL);
            total = _mm512_fmadd_pd(_mm512_cvtepi32_pd(sums), _mm512_set1_pd(weight), total);
        }
    return total;
}

// Adds the products of the bands from `top` on with those from `left` on.
AMX static void add_tile(const DigitScratch *scratch, int64_t chunks, int64_t top, int64_t left,
                         FloatSums sums)
{
    enum { INTO_L2 = 2 };
    const DigitSliver *rows = &scratch->slivers[top / BANDS], *columns = &scratch->slivers[left / BANDS];
    double *products = sums.products + top * sums.stride + left;
    for (int64_t row = 0; row < BANDS; row++)
        for (int64_t at = 0; at < BANDS; at += LANES)
            __builtin_prefetch(products + row * sums.stride + at, 0, INTO_L2);
    LevelSums levels;
    multiply_slivers(&scratch->left, columns, chunks, &levels);
    for (int64_t row = 0; row < BANDS; row++)
        for (int64_t at = 0; at < BANDS; at += LANES) {
            const Doubles units = rows->units[row] * _mm512_load_pd(columns->units + at);
            const Doubles gaps = sums.gaps[top + row] * _mm512_load_pd(sums.gaps + left + at);
            *(Doubles *)(products + row * sums.stride + at) +=
                _mm512_fmadd_pd(join_levels(&levels, row, at / LANES), units, gaps);
        }
}

AMX static void transpose_sliver(const DigitSliver *from, DigitSliver *to, int64_t chunks)
{
    to->uses_lowest = from->uses_lowest;
    for (int digit = from->uses_lowest ? 0 : 1; digit < DIGIT_COUNT; digit++)
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            tile_transpose(from->digits[digit][chunk].rows, to->digits[digit][chunk].rows);
}

AMX static void multiply(const FloatSlice *slice, void *memory, const FloatSums *sums)
{
    enum { PANEL_BANDS = PANEL_SLIVERS * BANDS };
    DigitScratch *scratch = memory;
    const int64_t chunks = divide_up(slice->count, PIXELS);
    tiles_configure();
    for (int64_t panel = 0; panel < slice->bands; panel += PANEL_BANDS)
        for (int64_t top = panel; top < slice->bands; top += BANDS) {
            transpose_sliver(&scratch->slivers[top / BANDS], &scratch->left, chunks);
            for (int64_t left = panel; left <= top && left < panel + PANEL_BANDS; left += BANDS)
                add_tile(scratch, chunks, top, left, *sums);
        }
    _tile_release();
}

const FloatKernel floats_amx = {.name = "amx digits",
                                .choice = KERNEL_AMX,
                                .usable = tiles_usable,
                                .slice_pixels = SLICE_PIXELS,
                                .pixel_step = PIXELS,
                                .rate = 30e9,
                                .scratch_bytes = scratch_bytes,
                                .pack = pack,
                                .multiply = multiply,
                                .fallback = &floats_avx512,
                                .fewest_bands = 48,
                                .only_float32 = true};
