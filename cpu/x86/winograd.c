// Winograd's inner product: a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1. The last two terms belong to
// one band each, so half of the multiplies become additions, for which a core has more units.
//
// Bands are first centred on their rounded means. A slice suits if a0 + b1 then fits 16 bits, and each band's
// sum of squares fits 31. No sum of products is larger than that, so it is right although its terms wrap.
#include "cpu/x86/winograd.h"

#include <string.h>

enum { LANES = 16, STEP = 2 * LANES };           // pixels in a vector, and in a0 and a1 together
enum { TILE_COLUMNS = 4, SLIVER_COLUMNS = 8 };   // a sliver stays in the L1 cache
enum { PANEL_ROWS = 128 };                       // a panel stays in the L2 cache
enum { FEWEST_PIXELS = 192, FEWEST_BANDS = 24 }; // under these, setting up costs more than it saves

// One band's pixels. The extra vectors take what gather_band overruns, and spread rows over the cache's sets.
typedef union {
    __m256i vectors[KERNEL_SLICE / LANES + 2];
    int16_t values[KERNEL_SLICE + 2 * LANES];
} BandRow;

typedef struct {
    int64_t count, vectors; // pixels, and an even number of vectors that hold them
    BandRow *sliver;
    BandRow *rows; // once centred, each odd row holds its difference from the row before
    // For each band.
    int64_t *centres, *centred_sums;
    int32_t *own_terms; // the sum of a0 a1
} WinogradWork;

// Listed pixels that are adjacent in a band.
typedef struct {
    uint32_t first, count;
} AdjacentPixels;

int64_t winograd_scratch_bytes(int64_t stride)
{
    return (SLIVER_COLUMNS + stride) * (int64_t)sizeof(BandRow) + stride * 3 * (int64_t)sizeof(int64_t);
}

static const AdjacentPixels *find_spans(const Slice *slice, AdjacentPixels *end)
{
    for (int64_t p = 0; p < slice->count; p++) {
        if (p == 0 || slice->pixels[p] != slice->pixels[p - 1] + 1)
            *end++ = (AdjacentPixels){slice->pixels[p], 0};
        end[-1].count++;
    }
    return end;
}

// Gathers one band of BIL or BSQ.
AVX2 static inline void gather_band(const Slice *slice, int64_t band, const AdjacentPixels *span,
                                    const AdjacentPixels *end, int16_t *out)
{
    const int16_t *values = slice->values + band * slice->band_stride;
    const __m256i flip = _mm256_set1_epi16(slice->flip);
    for (; span < end; span++) {
        const int16_t *first = values + span->first;
        const int64_t count = span->count;
        for (int64_t p = 0; p < count; p += LANES)
            _mm256_storeu_si256((void *)(out + p),
                                _mm256_xor_si256(_mm256_loadu_si256((const void *)(first + p)), flip));
        out += count;
    }
}

// Three perfect shuffles transpose 8 x 8 values, in each half of the vectors.
AVX2 static inline void transpose(__m256i tile[8])
{
#pragma GCC unroll 3
    for (int round = 0; round < 3; round++) {
        __m256i mixed[8];
        for (int64_t i = 0; i < 4; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi16(tile[i], tile[i + 4]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi16(tile[i], tile[i + 4]);
        }
        for (int i = 0; i < 8; i++)
            tile[i] = mixed[i];
    }
}

// Gathers all the bands of BIP at once.
AVX2 static void gather_pixels(const Slice *slice, BandRow *rows)
{
    const __m256i flip = _mm256_set1_epi16(slice->flip);
    const int64_t bands = slice->bands;
    for (int64_t p = 0; p < slice->count; p += LANES) {
        const int16_t *pixels[LANES];
        for (int i = 0; i < LANES; i++)
            pixels[i] = slice->values + slice->pixels[min64(p + i, slice->count - 1)];
        for (int64_t band = 0; band < bands; band += 8) {
            __m256i tile[8];
            for (int i = 0; i < 8; i++)
                tile[i] = _mm256_loadu2_m128i((const void *)(pixels[i + 8] + band),
                                              (const void *)(pixels[i] + band));
            transpose(tile);
            for (int i = 0; i < 8; i++)
                rows[band + i].vectors[p / LANES] = _mm256_xor_si256(tile[i], flip);
        }
    }
}

// The sum is taken modulo 2^32.
AVX2 static inline int32_t sum_lanes(__m256i lanes)
{
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    sum = _mm_add_epi32(sum, _mm_srli_si128(sum, 8));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_si128(sum, 4)));
}

AVX2 static inline void pad(BandRow *row, int64_t count, int16_t value)
{
    for (int64_t p = count; p < count + STEP; p += LANES)
        _mm256_storeu_si256((void *)(row->values + p), _mm256_set1_epi16(value));
}

// Returns a bound on the sum of squares, or INT64_MAX if a value lies too far out.
AVX2 static inline int64_t centre(const WinogradWork *work, int64_t band)
{
    enum { SQUARE_SHIFT = 6 }; // keeps 512 terms under 2^28 within 31 bits
    _Static_assert(KERNEL_SLICE <= 1024, "the shifted squares must not wrap");
    BandRow *row = &work->rows[band];
    __m256i *const first = row->vectors, *const end = first + work->vectors;
    pad(row, work->count, 0);
    __m256i sums = _mm256_setzero_si256(), squares = sums, bits = sums, own = sums;
    for (const __m256i *at = first; at < end; at += 2)
        sums = _mm256_add_epi32(sums, _mm256_add_epi32(_mm256_madd_epi16(at[0], _mm256_set1_epi16(1)),
                                                       _mm256_madd_epi16(at[1], _mm256_set1_epi16(1))));
    const int32_t sum = sum_lanes(sums);
    const int16_t mean = (int16_t)(sum / (int32_t)work->count);
    pad(row, work->count, mean);
    for (__m256i *at = first; at < end; at += 2) {
        for (int i = 0; i < 2; i++) {
            at[i] = _mm256_subs_epi16(at[i], _mm256_set1_epi16(mean));
            const __m256i square = _mm256_madd_epi16(at[i], at[i]);
            bits = _mm256_or_si256(bits, square);
            squares = _mm256_add_epi32(squares, _mm256_srli_epi32(square, SQUARE_SHIFT));
        }
        own = _mm256_add_epi32(own, _mm256_madd_epi16(at[0], at[1]));
    }
    work->centres[band] = mean;
    work->centred_sums[band] = sum - mean * work->count;
    work->own_terms[band] = sum_lanes(own);
    // A square under 2^28 is of a value under 2^14.
    if (!_mm256_testz_si256(bits, _mm256_set1_epi32(-(1 << 28))))
        return INT64_MAX;
    return ((int64_t)sum_lanes(squares) + KERNEL_SLICE / 2) << SQUARE_SHIFT;
}

// Gathers and centres every band. Returns the largest of their bounds on the sum of squares.
AVX2 static int64_t pack(const Slice *slice, const WinogradWork *work)
{
    AdjacentPixels spans[KERNEL_SLICE];
    const AdjacentPixels *end = NULL;
    if (slice->band_stride == 1)
        gather_pixels(slice, work->rows);
    else
        end = find_spans(slice, spans);
    int64_t widest = 0;
    for (int64_t band = 0; band < round_up(slice->bands, SLIVER_COLUMNS) && widest < INT64_MAX; band++) {
        BandRow *row = &work->rows[band];
        if (band >= slice->bands)
            memset(row, 0, sizeof *row);
        else if (end)
            gather_band(slice, band, spans, end, row->values);
        widest = max64(widest, centre(work, band));
        for (int64_t i = 0, vectors = band % 2 ? work->vectors : 0; i < vectors; i++)
            row->vectors[i] = _mm256_sub_epi16(row->vectors[i], row[-1].vectors[i]);
    }
    return widest;
}

// The sliver holds the centred bands themselves.
AVX2 static inline void load_sliver(const WinogradWork *work, int64_t band)
{
    const BandRow *rows = work->rows + band;
    for (BandRow *sliver = work->sliver; sliver < work->sliver + SLIVER_COLUMNS; sliver += 2, rows += 2)
        for (int64_t i = 0, vectors = work->vectors; i < vectors; i++) {
            sliver[0].vectors[i] = rows[0].vectors[i];
            sliver[1].vectors[i] = _mm256_add_epi16(rows[0].vectors[i], rows[1].vectors[i]);
        }
}

// The sums of (a0 + b1)(a1 + b0), for four columns a and two rows b: a row in each half. Adding the rows'
// difference moves from one to the next without another load, and loads are what holds this loop back.
AVX2 static inline __m256i tile(const BandRow *columns, const BandRow *rows, int64_t vectors)
{
    __m256i sums[2][TILE_COLUMNS] = {0};
    const __m256i *a = columns->vectors, *b = rows->vectors, *const end = b + vectors;
    enum { NEXT = COUNT_OF(rows->vectors) };
    do {
#pragma GCC unroll 4
        for (int64_t column = 0; column < TILE_COLUMNS; column++) {
            __m256i x = a[column * NEXT], y = a[column * NEXT + 1];
#pragma GCC unroll 2
            for (int64_t row = 0; row < 2; row++) {
                x = _mm256_add_epi16(x, b[row * NEXT + 1]);
                y = _mm256_add_epi16(y, b[row * NEXT]);
                // With the intrinsic, GCC copies every sum to another register and back.
                __asm__ volatile("vpaddd %1, %0, %0"
                                 : "+x"(sums[row][column])
                                 : "x"(_mm256_madd_epi16(x, y)));
            }
        }
        a += 2;
        b += 2;
    } while (b < end);
    __m256i halves[2];
    for (int row = 0; row < 2; row++)
        halves[row] = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[row][0], sums[row][1]),
                                        _mm256_hadd_epi32(sums[row][2], sums[row][3]));
    return _mm256_add_epi32(_mm256_blend_epi32(halves[0], halves[1], 0xf0),
                            _mm256_permute2x128_si256(halves[0], halves[1], 0x21));
}

// Takes off the bands' own terms, and undoes the centring, for four columns from j on.
AVX2 static inline void fold(const WinogradWork *work, __m128i sums, int64_t i, int64_t j, int64_t *totals)
{
    const __m128i own = _mm_add_epi32(_mm_set1_epi32(work->own_terms[i]),
                                      _mm_load_si128((const void *)(work->own_terms + j)));
    const int64_t sum = work->centred_sums[i] + work->centres[i] * work->count;
    const __m256i shifts = _mm256_add_epi64(
        _mm256_mul_epi32(_mm256_set1_epi64x(work->centres[i]),
                         _mm256_load_si256((const void *)(work->centred_sums + j))),
        _mm256_mul_epi32(_mm256_set1_epi64x(sum), _mm256_load_si256((const void *)(work->centres + j))));
    const __m256i products = _mm256_add_epi64(_mm256_cvtepi32_epi64(_mm_sub_epi32(sums, own)), shifts);
    _mm256_store_si256((void *)totals, _mm256_add_epi64(_mm256_load_si256((const void *)totals), products));
}

// Multiplies the rows from `top` to `bottom`, up to the diagonal.
AVX2 static void multiply_panel(WinogradWork work, int64_t top, int64_t bottom, KernelSums totals)
{
    for (int64_t left = 0; left < bottom; left += SLIVER_COLUMNS) {
        load_sliver(&work, left);
        for (int64_t i = max64(top, left); i < bottom; i += 2) {
            int64_t *upper = totals.products + i * totals.stride, *lower = upper + totals.stride;
            __builtin_prefetch(upper + left);
            __builtin_prefetch(lower + left);
            for (int64_t j = left; j < left + SLIVER_COLUMNS && j <= i; j += TILE_COLUMNS) {
                const __m256i sums = tile(work.sliver + (j - left), work.rows + i, work.vectors);
                fold(&work, _mm256_castsi256_si128(sums), i, j, upper + j);
                fold(&work, _mm256_extracti128_si256(sums, 1), i + 1, j, lower + j);
            }
        }
    }
}

int64_t winograd_add(const Slice *slice, void *scratch, const KernelSums *totals)
{
    const int64_t bands = slice->bands;
    WinogradWork work = {.sliver = scratch};
    work.rows = work.sliver + SLIVER_COLUMNS;
    work.centres = (int64_t *)(work.rows + totals->stride);
    work.centred_sums = work.centres + totals->stride;
    work.own_terms = (int32_t *)(work.centred_sums + totals->stride);
    int64_t done = 0;
    for (int64_t parts = 1; bands >= FEWEST_BANDS && done < slice->count;) {
        Slice part = *slice;
        part.pixels += done;
        part.count = work.count =
            min64(slice->count - done, round_up(divide_up(slice->count - done, parts), STEP));
        work.vectors = 2 * divide_up(work.count, STEP);
        const int64_t widest = work.count < FEWEST_PIXELS ? INT64_MAX : pack(&part, &work);
        if (widest == INT64_MAX)
            break;
        // Data that vary widely are taken in shorter lengths.
        if (widest > INT32_MAX) {
            parts = parts * widest / INT32_MAX + 1;
            continue;
        }
        for (int64_t top = 0; top < bands; top += PANEL_ROWS)
            multiply_panel(work, top, min64(top + PANEL_ROWS, bands), *totals);
        for (int64_t band = 0; band < bands; band++)
            totals->sums[band] += work.centred_sums[band] + work.centres[band] * work.count;
        done += work.count;
        parts--;
    }
    return done;
}
