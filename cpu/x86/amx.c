// AMX multiplies bytes. Each value is 256 x its signed high byte + its unsigned low byte, so four byte
// products make an exact one, and none can overflow in a slice.
#include "cpu/kernel.h"
#include "cpu/x86/tiles.h"

enum { BANDS = 16, PIXELS = 64, CHUNKS = KERNEL_SLICE / PIXELS };
enum { PANEL_SLIVERS = 32 }; // so many slivers stay in the L2 cache

// Each half is laid out as an AmxTile.
typedef struct {
    __m512i high[BANDS], low[BANDS];
} ByteTiles;

// Listed pixels that are adjacent in a band, within one chunk.
typedef struct {
    int64_t origin; // where the chunk's first pixel would be if all were adjacent
    uint64_t lanes;
} AdjacentLanes;

typedef struct {
    AdjacentLanes spans[KERNEL_SLICE];
    int first[CHUNKS + 1];
} SliceLanes;

static int64_t scratch_bytes(int64_t stride)
{
    return (stride / BANDS + 1) * CHUNKS * (int64_t)sizeof(ByteTiles);
}

// Which of 64 values' bytes are the low ones, in the order of a left operand's row, or of a right one's.
AMX static __m512i low_bytes(bool right)
{
    uint8_t order[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        order[i] = (uint8_t)(2 * (right ? i % 4 * BANDS + i / 4 : i));
    return _mm512_loadu_si512(order);
}

AMX static inline void split(__m512i first, __m512i second, __m512i order, __m512i flip, ByteTiles *chunk,
                             int row)
{
    first = _mm512_xor_si512(first, flip);
    second = _mm512_xor_si512(second, flip);
    chunk->low[row] = _mm512_permutex2var_epi8(first, order, second);
    chunk->high[row] = _mm512_permutex2var_epi8(first, _mm512_add_epi8(order, _mm512_set1_epi8(1)), second);
}

static void find_spans(const Slice *slice, SliceLanes *spans)
{
    int count = 0;
    for (int64_t p = 0; p < slice->count; p++) {
        const int64_t lane = p % PIXELS, origin = slice->pixels[p] - lane;
        if (lane == 0)
            spans->first[p / PIXELS] = count;
        if (lane == 0 || origin != spans->spans[count - 1].origin)
            spans->spans[count++] = (AdjacentLanes){origin, 0};
        spans->spans[count - 1].lanes |= UINT64_C(1) << lane;
    }
    spans->first[divide_up(slice->count, PIXELS)] = count;
}

// BIL and BSQ give left operands. Lanes with no pixel keep `flip`, and so become zero.
AMX static void pack_planar(const Slice *slice, const SliceLanes *spans, int64_t band, __m512i order,
                            ByteTiles *chunks)
{
    const __m512i flip = _mm512_set1_epi16(slice->flip);
    for (int row = 0; row < BANDS; row++) {
        const int16_t *values = slice->values + min64(band + row, slice->bands - 1) * slice->band_stride;
        for (int64_t chunk = 0; chunk * PIXELS < slice->count; chunk++) {
            __m512i first = flip, second = flip;
            for (int i = spans->first[chunk]; i < spans->first[chunk + 1]; i++) {
                const AdjacentLanes span = spans->spans[i];
                first = _mm512_mask_loadu_epi16(first, (__mmask32)span.lanes, values + span.origin);
                second =
                    _mm512_mask_loadu_epi16(second, (__mmask32)(span.lanes >> 32), values + span.origin + 32);
            }
            split(first, second, order, flip, &chunks[chunk], row);
        }
    }
}

AMX static inline __m512i load_two_pixels(const Slice *slice, int64_t p, int64_t band)
{
    __m256i halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = p + i < slice->count
                        ? _mm256_loadu_si256((const void *)(slice->values + slice->pixels[p + i] + band))
                        : _mm256_set1_epi16(slice->flip);
    return _mm512_inserti64x4(_mm512_castsi256_si512(halves[0]), halves[1], 1);
}

// BIP gives right operands, for every sliver at once.
AMX static void pack_interleaved(const Slice *slice, ByteTiles *slivers)
{
    const __m512i order = low_bytes(true), flip = _mm512_set1_epi16(slice->flip);
    for (int64_t p = 0; p < round_up(slice->count, PIXELS); p += 4)
        for (int64_t band = 0; band < slice->bands; band += BANDS)
            split(load_two_pixels(slice, p, band), load_two_pixels(slice, p + 2, band), order, flip,
                  &slivers[band / BANDS * CHUNKS + p / PIXELS], (int)(p % PIXELS / 4));
}

// Adds (factor << shift) + addend, lane by lane.
AMX static inline void add_scaled(int64_t *totals, __m512i factor, __m512i addend, unsigned shift)
{
    for (int64_t half = 0; half < 2; half++) {
        const __m256i high = half ? _mm512_extracti64x4_epi64(factor, 1) : _mm512_castsi512_si256(factor);
        const __m256i low = half ? _mm512_extracti64x4_epi64(addend, 1) : _mm512_castsi512_si256(addend);
        const __m512i sum = _mm512_add_epi64(_mm512_slli_epi64(_mm512_cvtepi32_epi64(high), shift),
                                             _mm512_cvtepi32_epi64(low));
        _mm512_store_si512(totals + 8 * half, _mm512_add_epi64(_mm512_load_si512(totals + 8 * half), sum));
    }
}

AMX static void add_sums(const ByteTiles *right, int64_t chunks, int64_t *sums)
{
    const __m512i ones = _mm512_set1_epi8(1);
    __m512i high = _mm512_setzero_si512(), low = high;
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        for (int row = 0; row < BANDS; row++) {
            high = _mm512_add_epi32(
                high, _mm512_dpbusd_epi32(_mm512_setzero_si512(), ones, right[chunk].high[row]));
            low = _mm512_add_epi32(low,
                                   _mm512_dpbusd_epi32(_mm512_setzero_si512(), right[chunk].low[row], ones));
        }
    add_scaled(sums, high, low, 8);
}

// Sums of high x high, high x low, low x high and low x low.
typedef struct {
    __m512i rows[4][BANDS];
} Partials;

AMX static inline void fold_row(const Partials *partials, int64_t row, int64_t *totals)
{
    // Carrying the middle sum's top bits upwards keeps both halves within 32 bits.
    const __m512i middle = _mm512_add_epi32(partials->rows[1][row], partials->rows[2][row]);
    const __m512i high = _mm512_add_epi32(partials->rows[0][row], _mm512_srai_epi32(middle, 8));
    const __m512i rest = _mm512_slli_epi32(_mm512_and_si512(middle, _mm512_set1_epi32(0xff)), 8);
    add_scaled(totals, high, _mm512_add_epi32(partials->rows[3][row], rest), 16);
}

// Multiplies one sliver by the panel that begins at sliver `first`, up to the diagonal. Each tile's sums are
// folded while the next tile multiplies.
AMX static void multiply(const ByteTiles *left, const ByteTiles *slivers, int64_t sliver, int64_t first,
                         int64_t chunks, const KernelSums *totals)
{
    _Static_assert(CHUNKS <= BANDS, "each chunk folds one row");
    int64_t *products = totals->products + sliver * BANDS * totals->stride;
    Partials partials;
    const int64_t last = min64(sliver, first + PANEL_SLIVERS - 1);
    for (int64_t other = first; other <= last; other++) {
        const ByteTiles *right = slivers + other * CHUNKS;
        tiles_fence();
        _tile_zero(0);
        _tile_zero(1);
        _tile_zero(2);
        _tile_zero(3);
        for (int64_t chunk = 0; chunk < BANDS; chunk++) {
            if (chunk < chunks) {
                _tile_loadd(4, left[chunk].high, 64);
                _tile_stream_loadd(6, right[chunk].high, 64);
                _tile_dpbssd(0, 4, 6);
                _tile_stream_loadd(7, right[chunk].low, 64);
                _tile_dpbsud(1, 4, 7);
                _tile_loadd(5, left[chunk].low, 64);
                _tile_dpbusd(2, 5, 6);
                _tile_dpbuud(3, 5, 7);
            }
            if (other > first)
                fold_row(&partials, chunk, products + chunk * totals->stride + (other - 1) * BANDS);
        }
        tiles_fence();
        _tile_stored(0, partials.rows[0], 64);
        _tile_stored(1, partials.rows[1], 64);
        _tile_stored(2, partials.rows[2], 64);
        _tile_stored(3, partials.rows[3], 64);
        tiles_fence();
    }
    for (int64_t row = 0; row < BANDS; row++)
        fold_row(&partials, row, products + row * totals->stride + last * BANDS);
}

AMX static void transpose_sliver(const ByteTiles *from, ByteTiles *to, int64_t chunks)
{
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        tile_transpose(from[chunk].high, to[chunk].high);
        tile_transpose(from[chunk].low, to[chunk].low);
    }
}

AMX static void add(const Slice *slice, void *scratch, const KernelSums *totals)
{
    const int64_t chunks = divide_up(slice->count, PIXELS);
    const bool planar = slice->band_stride != 1;
    const __m512i order = low_bytes(false);
    ByteTiles *left = scratch, *slivers = left + CHUNKS;
    SliceLanes spans;
    if (planar)
        find_spans(slice, &spans);
    else
        pack_interleaved(slice, slivers);
    tiles_configure();
    for (int64_t first = 0; first * BANDS < slice->bands; first += PANEL_SLIVERS)
        for (int64_t sliver = first; sliver * BANDS < slice->bands; sliver++) {
            ByteTiles *right = slivers + sliver * CHUNKS;
            if (planar && first == 0) {
                pack_planar(slice, &spans, sliver * BANDS, order, left);
                transpose_sliver(left, right, chunks);
            } else {
                transpose_sliver(right, left, chunks);
            }
            if (first == 0)
                add_sums(right, chunks, totals->sums + sliver * BANDS);
            multiply(left, slivers, sliver, first, chunks, totals);
        }
    _tile_release();
}

const Kernel kernel_amx = {KERNEL_AMX, tiles_usable, 768, 170e9, scratch_bytes, add};
