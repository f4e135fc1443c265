#include "stream/invalid.h"

#include "core/samples.h"

#include <string.h>

// BIL is a stack of frames, each with a row of pixels for every band. BSQ is one such frame.
static int64_t row_pixels(const Slab *slab)
{
    return slab->interleave == INTERLEAVE_BSQ ? slab->lines * slab->samples : slab->samples;
}

// A plain rule takes one pass over the values.

enum { SHORT_SPECTRUM = 256 };

static inline ALWAYS_INLINE bool invalid(SampleType type, FillBits fill, const void *values, int64_t index)
{
    const uint32_t exponent32 = 0x7f800000;
    const uint64_t exponent64 = 0x7ff0000000000000;
    bool not_finite = false;
    if (type == TYPE_FLOAT32)
        not_finite = (bits32_at(values, index) & exponent32) == exponent32;
    if (type == TYPE_FLOAT64)
        not_finite = (bits64_at(values, index) & exponent64) == exponent64;
    return not_finite | is_fill(type, fill, values, index);
}

static inline ALWAYS_INLINE void by_pixel(SampleType type, FillBits fill, Slab slab,
                                          uint16_t *restrict counts)
{
    const int64_t pixels = slab.lines * slab.samples, bands = slab.bands, row = row_pixels(&slab);
    if (slab.interleave == INTERLEAVE_BIP) {
        // Short spectra fill no vector, so each run of them is first searched as a whole.
        const int64_t run = bands < SHORT_SPECTRUM ? 1024 / bands : pixels;
        for (int64_t first = 0; first < pixels; first += run) {
            const int64_t end = min64(first + run, pixels);
            uint32_t found = bands >= SHORT_SPECTRUM;
            for (int64_t i = first * bands; bands < SHORT_SPECTRUM && i < end * bands; i++)
                found |= invalid(type, fill, slab.values, i);
            memset(counts + first, 0, (size_t)(end - first) * sizeof *counts);
            for (int64_t pixel = first; found && pixel < end; pixel++) {
                uint16_t count = 0;
                for (int64_t band = 0; band < bands; band++)
                    count = (uint16_t)(count + invalid(type, fill, slab.values, pixel * bands + band));
                counts[pixel] = count;
            }
        }
        return;
    }
    memset(counts, 0, (size_t)pixels * sizeof *counts);
    for (int64_t first = 0; first < pixels; first += row) {
        int64_t at = first * bands, left = bands;
        // Four bands at a time spare three in four of the stores.
        for (; left >= 4; left -= 4, at += 4 * row)
            for (int64_t i = 0; i < row; i++)
                counts[first + i] = (uint16_t)(counts[first + i] + invalid(type, fill, slab.values, at + i) +
                                               invalid(type, fill, slab.values, at + row + i) +
                                               invalid(type, fill, slab.values, at + 2 * row + i) +
                                               invalid(type, fill, slab.values, at + 3 * row + i));
        for (; left; left--, at += row)
            for (int64_t i = 0; i < row; i++)
                counts[first + i] = (uint16_t)(counts[first + i] + invalid(type, fill, slab.values, at + i));
    }
}

static inline ALWAYS_INLINE void by_band(SampleType type, FillBits fill, Slab slab, const uint8_t *weights,
                                         int64_t *restrict counts)
{
    const int64_t pixels = slab.lines * slab.samples, bands = slab.bands, row = row_pixels(&slab);
    if (slab.interleave == INTERLEAVE_BIP) {
        for (int64_t pixel = 0; pixel < pixels; pixel++)
            if (weights[pixel])
                for (int64_t band = 0; band < bands; band++)
                    counts[band] += invalid(type, fill, slab.values, pixel * bands + band);
        return;
    }
    for (int64_t first = 0; first < pixels; first += row)
        for (int64_t band = 0; band < bands; band++) {
            int32_t count = 0;
            for (int64_t i = 0; i < row; i++)
                count +=
                    weights[first + i] & invalid(type, fill, slab.values, first * bands + band * row + i);
            counts[band] += count;
        }
}

VECTORISED static void plain_by_pixel(const Validity *rule, const Slab *slab, uint16_t *counts)
{
    FOR_WIDTH(rule->type, by_pixel, rule->fill[0], *slab, counts);
}

VECTORISED static void plain_by_band(const Validity *rule, const Slab *slab, const uint8_t *weights,
                                     int64_t *counts)
{
    FOR_WIDTH(rule->type, by_band, rule->fill[0], *slab, weights, counts);
}

// Any other rule marks a few values at a time, with a pass for each of its parts, and then counts the marks.

enum { ROW_MARKS = 1024 };

// Values that follow each other in memory: whole spectra, or a part of one band's row.
typedef struct {
    const void *values;
    int64_t first, count;
    int64_t band, bands;
} ValueSpan;

static inline ALWAYS_INLINE void mark_outside(SampleType type, const Validity *rule, ValueSpan span,
                                              uint8_t *restrict marks)
{
    const ValidRange range = valid_range(rule);
    for (int64_t i = 0; i < span.count; i++)
        marks[i] = is_outside(type, range, span.values, span.first + i);
}

static inline ALWAYS_INLINE void mark_fill(SampleType type, FillBits fill, uint8_t mark, ValueSpan span,
                                           int64_t start, int64_t step, uint8_t *restrict marks)
{
    if (fill.held)
        for (int64_t i = start; i < span.count; i += step)
            marks[i] |= is_fill(type, fill, span.values, span.first + i) ? mark : 0;
}

static inline ALWAYS_INLINE void mark_as(SampleType type, const Validity *rule, ValueSpan span,
                                         uint8_t *marks)
{
    const uint8_t mark = rule->fill_needs_all_bands ? MARK_LONE_FILL : MARK_INVALID;
    mark_outside(type, rule, span, marks);
    for (int i = 0; i < rule->fill_count; i++)
        mark_fill(type, rule->fill[i], mark, span, 0, 1, marks);
    if (span.bands == 1)
        mark_fill(type, validity_band_fill(rule, span.band), mark, span, 0, 1, marks);
    else
        for (int64_t band = 0; rule->band_fill && band < span.bands; band++)
            mark_fill(type, validity_band_fill(rule, band), mark, span, band, span.bands, marks);
}

VECTORISED static void mark_values(const Validity *rule, ValueSpan span, uint8_t *marks)
{
    FOR_WIDTH(rule->type, mark_as, rule, span, marks);
}

// Either `by_pixel` is NULL, or the other two are.
typedef struct {
    uint16_t *by_pixel;
    int64_t *by_band;
    const uint8_t *weights;
} MarkCounts;

VECTORISED static void count_spectra(const Validity *rule, Slab slab, MarkCounts counts)
{
    const int64_t pixels = slab.lines * slab.samples, bands = slab.bands, step = MAX_BANDS / bands;
    uint8_t marks[MAX_BANDS];
    for (int64_t first = 0; first < pixels; first += step) {
        const int64_t count = min64(step, pixels - first);
        mark_values(rule, (ValueSpan){slab.values, first * bands, count * bands, 0, bands}, marks);
        for (int64_t i = 0; i < count; i++) {
            const uint8_t *spectrum = marks + i * bands;
            if (counts.by_pixel) {
                uint16_t invalid = 0, marked = 0;
                for (int64_t band = 0; band < bands; band++) {
                    invalid = (uint16_t)(invalid + (spectrum[band] & MARK_INVALID));
                    marked = (uint16_t)(marked + (spectrum[band] != 0));
                }
                counts.by_pixel[first + i] = marked == bands ? marked : invalid;
            } else if (counts.weights[first + i]) {
                for (int64_t band = 0; band < bands; band++)
                    counts.by_band[band] += spectrum[band] & MARK_INVALID;
            }
        }
    }
}

// `count` pixels of one row, from `pixel` on.
VECTORISED static void count_row_part(const Validity *rule, Slab slab, int64_t pixel, int64_t count,
                                      MarkCounts counts)
{
    const int64_t row = row_pixels(&slab), start = pixel / row * row * slab.bands + pixel % row;
    uint8_t marks[ROW_MARKS];
    uint16_t invalid[ROW_MARKS] = {0}, marked[ROW_MARKS] = {0};
    for (int64_t band = 0; band < slab.bands; band++) {
        mark_values(rule, (ValueSpan){slab.values, start + band * row, count, band, 1}, marks);
        if (!counts.weights) {
            for (int64_t i = 0; i < count; i++) {
                invalid[i] = (uint16_t)(invalid[i] + (marks[i] & MARK_INVALID));
                marked[i] = (uint16_t)(marked[i] + (marks[i] != 0));
            }
        } else {
            int32_t sum = 0;
            for (int64_t i = 0; i < count; i++)
                sum += counts.weights[pixel + i] & marks[i] & MARK_INVALID;
            counts.by_band[band] += sum;
        }
    }
    for (int64_t i = 0; counts.by_pixel && i < count; i++)
        counts.by_pixel[pixel + i] = marked[i] == slab.bands ? marked[i] : invalid[i];
}

static void count_marks(const Validity *rule, const Slab *slab, MarkCounts counts)
{
    if (slab->interleave == INTERLEAVE_BIP) {
        count_spectra(rule, *slab, counts);
        return;
    }
    const int64_t row = row_pixels(slab);
    for (int64_t first = 0; first < slab->lines * slab->samples; first += row)
        for (int64_t done = 0; done < row; done += ROW_MARKS)
            count_row_part(rule, *slab, first + done, min64(ROW_MARKS, row - done), counts);
}

VECTORISED static void discount_spectra(const Validity *rule, Slab slab, const uint8_t *chosen,
                                        const uint8_t *weights, uint16_t *counts)
{
    uint8_t marks[MAX_BANDS];
    for (int64_t pixel = 0; pixel < slab.lines * slab.samples; pixel++) {
        if (!weights[pixel])
            continue;
        mark_values(rule, (ValueSpan){slab.values, pixel * slab.bands, slab.bands, 0, slab.bands}, marks);
        uint16_t invalid = 0;
        for (int64_t band = 0; band < slab.bands; band++)
            invalid = (uint16_t)(invalid + (marks[band] & chosen[band] & MARK_INVALID));
        counts[pixel] = (uint16_t)(counts[pixel] - invalid);
    }
}

VECTORISED static void discount_row_part(const Validity *rule, ValueSpan part,
                                         const uint8_t *restrict weights, uint16_t *restrict counts)
{
    uint8_t marks[ROW_MARKS];
    mark_values(rule, part, marks);
    for (int64_t i = 0; i < part.count; i++)
        counts[i] = (uint16_t)(counts[i] - (marks[i] & weights[i] & MARK_INVALID));
}

void validity_discount(const Validity *validity, const Slab *slab, const bool *chosen, const uint8_t *weights,
                       uint16_t *counts)
{
    if (slab->interleave == INTERLEAVE_BIP) {
        discount_spectra(validity, *slab, (const uint8_t *)chosen, weights, counts);
        return;
    }
    const int64_t row = row_pixels(slab);
    for (int64_t first = 0; first < slab->lines * slab->samples; first += row)
        for (int64_t band = 0; band < slab->bands; band++)
            for (int64_t done = 0; chosen[band] && done < row; done += ROW_MARKS) {
                const ValueSpan part = {slab->values, first * slab->bands + band * row + done,
                                        min64(ROW_MARKS, row - done), band, 1};
                discount_row_part(validity, part, weights + first + done, counts + first + done);
            }
}

bool validity_rejects(const Validity *validity, const void *values, int64_t index, int64_t band)
{
    uint8_t mark = 0;
    if (validity->possible)
        mark_values(validity, (ValueSpan){values, index, 1, band, 1}, &mark);
    return mark;
}

void validity_by_pixel(const Validity *validity, const Slab *slab, uint16_t *counts)
{
    if (!validity->possible)
        memset(counts, 0, (size_t)(slab->lines * slab->samples) * sizeof *counts);
    else if (validity->plain)
        plain_by_pixel(validity, slab, counts);
    else
        count_marks(validity, slab, (MarkCounts){.by_pixel = counts});
}

void validity_by_band(const Validity *validity, const Slab *slab, const uint8_t *weights, int64_t *counts)
{
    if (!validity->possible)
        return;
    if (slab->on_card)
        card_slab_by_band(slab->on_card, validity, slab->bands, weights, counts);
    else if (validity->plain)
        plain_by_band(validity, slab, weights, counts);
    else
        count_marks(validity, slab, (MarkCounts){.by_band = counts, .weights = weights});
}
