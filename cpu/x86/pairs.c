#include "cpu/x86/pairs.h"

// Values cut by this many bits have products that cannot wrap in a slice, and that miss the true sum by less
// than KERNEL_SLICE x 2^21.
enum { COARSE_SHIFT = 5 };
_Static_assert(KERNEL_SLICE <= 1024, "the coarse estimate must stay within 2^31");

// mean_i x sum_j misses the sum of products by at most the largest centred sum of squares, plus 2^24 for the
// rounded mean.
#define SPREAD_LIMIT (0x1p31 - 0x1p25)
enum { SHORTEST_SPLIT = 64 }; // pairs; under this, a coarse pass is cheaper than more folding

typedef struct {
    const int32_t *words;
    int64_t pairs;
} PairPanel;

typedef struct {
    const PairKernel *kernel;
    const KernelSums *totals;
    int64_t bands, slivers;
    int32_t *words, *coarse_words;
    int32_t *wrapped, *coarse; // one sliver of products each
    int64_t *sums;
} PairWork;

int64_t pairs_scratch_bytes(int64_t stride)
{
    return stride * ((int64_t)sizeof(int32_t) * 2 * (SLIVER_ROWS + 16) + (int64_t)sizeof(int64_t));
}

// Returns the index of a band's first word.
static int64_t word_index(const PairWork *work, int64_t band)
{
    const int64_t within = band & (work->kernel->width - 1);
    return (band - within) * SLIVER_ROWS + within;
}

AVX2 static inline void transpose(__m256i rows[8])
{
    __m256i twos[8], fours[8];
    for (int i = 0; i < 8; i += 2) {
        twos[i] = _mm256_unpacklo_epi32(rows[i], rows[i + 1]);
        twos[i + 1] = _mm256_unpackhi_epi32(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 2) {
        const int from = (i & 4) + (i & 2) / 2;
        fours[i] = _mm256_unpacklo_epi64(twos[from], twos[from + 2]);
        fours[i + 1] = _mm256_unpackhi_epi64(twos[from], twos[from + 2]);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31);
    }
}

// Packs eight bands of BIL or BSQ, from `band` on. Bands past the last repeat it.
AVX2 static void pack_planar(const Slice *slice, int64_t band, int32_t *words, int64_t width)
{
    const int16_t *rows[8];
    for (int i = 0; i < 8; i++)
        rows[i] = slice->values + min64(band + i, slice->bands - 1) * slice->band_stride;
    const uint32_t *pixels = slice->pixels;
    const __m256i flip = _mm256_set1_epi16(slice->flip);
    for (int64_t p = 0; p < slice->count;) {
        if (p + 16 <= slice->count && pixels[p + 15] - pixels[p] == 15) {
            __m256i tile[8];
            for (int i = 0; i < 8; i++)
                tile[i] = _mm256_xor_si256(_mm256_loadu_si256((const void *)(rows[i] + pixels[p])), flip);
            transpose(tile);
            for (int i = 0; i < 8; i++, words += width)
                _mm256_store_si256((void *)words, tile[i]);
            p += 16;
            continue;
        }
        const bool whole = p + 1 < slice->count;
        const uint32_t first = pixels[p], second = pixels[p + whole];
        for (int i = 0; i < 8; i++)
            words[i] = (int32_t)((uint16_t)(rows[i][first] ^ slice->flip) |
                                 (uint32_t)(whole ? (uint16_t)(rows[i][second] ^ slice->flip) : 0) << 16);
        words += width;
        p += 2;
    }
}

// Packs a slice of BIP. Bands past the last hold whatever follows the pixel.
AVX2 static void pack_interleaved(const Slice *slice, const PairWork *work)
{
    const int64_t width = work->kernel->width;
    const __m128i flip = _mm_set1_epi16(slice->flip);
    for (int64_t p = 0; p < slice->count; p += 2) {
        const bool whole = p + 1 < slice->count;
        const int16_t *first = slice->values + slice->pixels[p],
                      *second = slice->values + slice->pixels[p + whole];
        const __m128i kept = _mm_set1_epi16(whole ? -1 : 0);
        for (int64_t band = 0; band < work->slivers * width; band += 8) {
            const __m128i a = _mm_xor_si128(_mm_loadu_si128((const void *)(first + band)), flip);
            const __m128i b =
                _mm_and_si128(_mm_xor_si128(_mm_loadu_si128((const void *)(second + band)), flip), kept);
            __m128i *words = (void *)(work->words + word_index(work, band) + p / 2 * width);
            _mm_store_si128(words, _mm_unpacklo_epi16(a, b));
            _mm_store_si128(words + 1, _mm_unpackhi_epi16(a, b));
        }
    }
}

// Sets the bands' sums, and returns a bound on the largest centred sum of squares. A zero that pads the last
// pair is a pixel like any other here.
AVX2 static double measure(const PairWork *work, PairPanel panel)
{
    enum { SQUARE_SHIFT = 9 }; // keeps a slice's squares within 32 bits
    const int64_t width = work->kernel->width;
    double spread = 0;
    for (int64_t band = 0; band < work->slivers * width; band += 8) {
        const int32_t *words = panel.words + word_index(work, band);
        __m256i sum = _mm256_setzero_si256(), square = sum;
        for (int64_t pair = 0; pair < panel.pairs; pair++) {
            const __m256i x = _mm256_load_si256((const void *)(words + pair * width));
            sum = _mm256_add_epi32(sum, _mm256_madd_epi16(x, _mm256_set1_epi16(1)));
            square = _mm256_add_epi32(square, _mm256_srli_epi32(_mm256_madd_epi16(x, x), SQUARE_SHIFT));
        }
        int32_t sums[8];
        uint32_t squares[8];
        _mm256_storeu_si256((void *)sums, sum);
        _mm256_storeu_si256((void *)squares, square);
        for (int i = 0; i < 8; i++) {
            work->sums[band + i] = sums[i];
            const double bound = (double)((squares[i] + panel.pairs) << SQUARE_SHIFT) -
                                 (double)sums[i] * sums[i] / (double)(2 * panel.pairs);
            if (band + i < work->bands && bound > spread)
                spread = bound;
        }
    }
    return spread;
}

// Adds the number nearest to `estimate` that has the low 32 bits of `wrapped`, four at a time.
AVX2 static inline void add_unwrapped(int64_t *totals, __m256i estimate, const int32_t *wrapped)
{
    const __m256i low = _mm256_cvtepu32_epi64(_mm_load_si128((const void *)wrapped));
    const __m256i miss = _mm256_mul_epi32(_mm256_sub_epi32(low, estimate), _mm256_set1_epi64x(1));
    const __m256i sum = _mm256_add_epi64(estimate, miss);
    _mm256_store_si256((void *)totals, _mm256_add_epi64(_mm256_load_si256((const void *)totals), sum));
}

AVX2 static void fold_by_means(const PairWork *work, int64_t band, int64_t row, int64_t pairs)
{
    const int64_t stride = work->totals->stride, *sums = work->sums;
    const __m256i mean = _mm256_set1_epi64x((sums[band] + (sums[band] < 0 ? -pairs : pairs)) / (2 * pairs));
    int64_t *totals = work->totals->products + band * stride;
    const int32_t *wrapped = work->wrapped + row * stride;
    for (int64_t j = 0; j <= band; j += 4)
        add_unwrapped(totals + j, _mm256_mul_epi32(mean, _mm256_load_si256((const void *)(sums + j))),
                      wrapped + j);
}

AVX2 static void fold_by_coarse(const PairWork *work, int64_t band, int64_t row)
{
    const int64_t stride = work->totals->stride;
    for (int64_t j = 0; j <= band; j += 4) {
        const __m256i coarse =
            _mm256_cvtepi32_epi64(_mm_load_si128((const void *)(work->coarse + row * stride + j)));
        add_unwrapped(work->totals->products + band * stride + j, _mm256_slli_epi64(coarse, 2 * COARSE_SHIFT),
                      work->wrapped + row * stride + j);
    }
}

AVX2 static void coarsen(const PairWork *work, PairPanel panel, int64_t sliver)
{
    const int64_t width = work->kernel->width, start = sliver * width * SLIVER_ROWS;
    for (int64_t i = start; i < start + panel.pairs * width; i += 8)
        _mm256_store_si256(
            (void *)(work->coarse_words + i),
            _mm256_srai_epi16(_mm256_load_si256((const void *)(panel.words + i)), COARSE_SHIFT));
}

// Multiplies a sliver's bands by all bands up to its end. Meanwhile their totals are fetched into the cache.
static void multiply_sliver(const PairWork *work, PairPanel panel, int64_t sliver, int32_t *out)
{
    enum { LINE = 64 / sizeof(int64_t), INTO_L2 = 2 };
    const PairKernel *kernel = work->kernel;
    const int64_t width = kernel->width, stride = work->totals->stride, step = SLIVER_ROWS * width;
    const int64_t *totals = work->totals->products + sliver * width * stride;
    for (int64_t other = 0; other <= sliver; other += kernel->tile_slivers)
        for (int64_t row = 0; row < min64(width, work->bands - sliver * width); row += kernel->tile_rows) {
            const int64_t slivers = min64(kernel->tile_slivers, sliver + 1 - other),
                          corner = row * stride + other * width;
            for (int64_t i = 0; i < kernel->tile_rows; i++)
                for (int64_t j = 0; j < slivers * width; j += LINE)
                    __builtin_prefetch(totals + corner + i * stride + j, 0, INTO_L2);
            kernel->multiply(panel.words + sliver * step + row, panel.words + other * step, slivers,
                             panel.pairs, out + corner, stride);
        }
}

static void add_panel(const PairWork *work, PairPanel panel, bool coarse)
{
    const int64_t width = work->kernel->width;
    for (int64_t sliver = 0; sliver < work->slivers; sliver++) {
        const int64_t rows = min64(width, work->bands - sliver * width);
        multiply_sliver(work, panel, sliver, work->wrapped);
        if (coarse) {
            coarsen(work, panel, sliver);
            multiply_sliver(work, (PairPanel){work->coarse_words, panel.pairs}, sliver, work->coarse);
        }
        for (int64_t row = 0, band = sliver * width; row < rows; row++, band++) {
            work->totals->sums[band] += work->sums[band];
            if (coarse)
                fold_by_coarse(work, band, row);
            else
                fold_by_means(work, band, row, panel.pairs);
        }
    }
}

void pairs_add(const PairKernel *kernel, const Slice *slice, void *scratch, const KernelSums *totals)
{
    const int64_t stride = totals->stride, width = kernel->width, pairs = divide_up(slice->count, 2);
    PairWork work = {kernel, totals, slice->bands, divide_up(slice->bands, width), .words = scratch};
    work.wrapped = work.words + stride * SLIVER_ROWS;
    work.coarse = work.wrapped + stride * 16;
    work.sums = (int64_t *)(work.coarse + stride * 16);
    work.coarse_words = (int32_t *)(work.sums + stride);
    if (slice->band_stride == 1)
        pack_interleaved(slice, &work);
    else
        for (int64_t band = 0; band < work.slivers * width; band += 8)
            pack_planar(slice, band, work.words + word_index(&work, band), width);

    // Data that vary widely are taken in shorter lengths, and at worst in two passes.
    for (int64_t done = 0, length = pairs; done < pairs;) {
        const PairPanel panel = {work.words + done * width, min64(length, pairs - done)};
        const double excess = measure(&work, panel) / SPREAD_LIMIT;
        const int64_t shorter = excess < 1 ? 0 : divide_up(panel.pairs, (int64_t)(excess * 1.2) + 1);
        if (shorter >= SHORTEST_SPLIT) {
            length = shorter;
            continue;
        }
        add_panel(&work, panel, excess >= 1);
        done += panel.pairs;
    }
}
