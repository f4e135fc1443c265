// What each thread does to an array of the caller's.
#pragma once

#include "gpu/array_step.h"

enum { ARRAY_RUN = 16 }; // values that a thread loads before it uses any, so that their delays overlap

PORTABLE void count_up(uint32_t *count, uint32_t amount)
{
#ifdef __CUDA_ARCH__
    atomicAdd(count, amount);
#else
    *count += amount;
#endif
}

// A warp often holds the bands of one pixel, whose threads then add only once.
PORTABLE void count_one(uint32_t *count, uint32_t unit)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
    const unsigned alike = __match_any_sync(__activemask(), (uint64_t)count ^ (uint64_t)unit << 47);
    if (__ffs((int)alike) - 1 == (int)threadIdx.x % 32)
        atomicAdd(count, unit * (uint32_t)__popc(alike));
#else
    count_up(count, unit);
#endif
}

PORTABLE void set_flag(uint32_t *flags, uint32_t flag)
{
#ifdef __CUDA_ARCH__
    atomicOr(flags, flag);
#else
    *flags |= flag;
#endif
}

PORTABLE uint32_t widen_half(HalfFormat format, uint32_t half)
{
    if (format == HALF_BFLOAT16)
        return half << 16;
    const uint32_t sign = half >> 15 << 31, rest = (half & 0x7fff) << 13;
    const float value = float_at(&rest, 0) * 0x1p112f; // which also scales the subnormal ones
    return sign | ((half & 0x7c00) == 0x7c00 ? rest | 0x7f800000 : bits32_at(&value, 0));
}

PORTABLE ALWAYS_INLINE uint64_t load_bits(int64_t size, const char *at)
{
    return size == 1   ? *(const uint8_t *)at
           : size == 2 ? *(const uint16_t *)at
           : size == 4 ? *(const uint32_t *)at
                       : *(const uint64_t *)at;
}

PORTABLE const char *band_start(const ArrayStep *step, uint32_t line, uint32_t band)
{
    return step->corner + line * step->steps.line +
           (step->chosen ? step->chosen[band] : band) * step->steps.band;
}

PORTABLE ALWAYS_INLINE int mark_of(SampleType width, const Validity *rule, uint64_t bits)
{
    if (is_outside(width, valid_range(rule), &bits, 0))
        return MARK_INVALID;
    for (int i = 0; i < rule->fill_count; i++)
        if (is_fill(width, rule->fill[i], &bits, 0))
            return rule->fill_needs_all_bands ? MARK_LONE_FILL : MARK_INVALID;
    return 0;
}

PORTABLE double value_of_bits(SampleType type, uint64_t bits)
{
    if (type_is_float(type))
        return type == TYPE_FLOAT32 ? float_at(&bits, 0) : double_at(&bits, 0);
    const int64_t spare = 64 - 8 * type_bytes(type);
    return type_is_signed_integer(type) ? (double)((int64_t)(bits << spare) >> spare) : (double)bits;
}

PORTABLE ALWAYS_INLINE void digest_pixel(SampleType width, const ArrayStep *step, uint32_t pixel)
{
    uint64_t bits[COMPARED_BANDS], hash = 0, flat = 0;
    for (uint32_t i = 0; i < COMPARED_BANDS; i++) {
        const char *at =
            band_start(step, pixel / step->samples, i * (step->bands - 1) / (COMPARED_BANDS - 1)) +
            pixel % step->samples * step->steps.sample;
        bits[i] =
            step->half ? widen_half(step->half, *(const uint16_t *)at) : load_bits(type_bytes(width), at);
    }
    int values = 0;
    for (int i = 0; i < COMPARED_BANDS; i++) {
        hash = (hash ^ hash >> 32 ^ bits[i]) * UINT64_C(0x9e3779b97f4a7c15);
        if (mark_of(width, &step->rule, bits[i]) != MARK_INVALID && (!values || bits[i] != flat)) {
            values++;
            flat = bits[i];
        }
    }
    const bool suspect = values == 1 && is_usual_fill(&step->rule, value_of_bits(step->rule.type, flat));
    const PixelReport report = {0, (uint32_t)(hash >> 33 << 1) | suspect};
    ((PixelReport *)(step->reports + 1))[pixel] = report;
    if (pixel == 0)
        step->reports->likely = step->reports->around_likely = 0;
}

// A thread has one band of the samples first, first + step and so on. Its neighbours have the values that lie
// next to its own.
typedef struct {
    uint32_t line, band, first, step;
} ValueRun;

PORTABLE uint32_t runs_in_line(const ArrayStep *step)
{
    return (step->samples + ARRAY_RUN - 1) / ARRAY_RUN;
}

PORTABLE ValueRun run_of(const ArrayStep *step, uint32_t thread)
{
    const uint32_t runs = runs_in_line(step), at = thread % (runs * step->bands);
    const bool bands_adjoin = step->strides.band == 1;
    const ValueRun run = {thread / (runs * step->bands), bands_adjoin ? at % step->bands : at / runs,
                          bands_adjoin ? at / step->bands : at % runs, runs};
    return run;
}

// Past the end of the line, it loads the first value again.
PORTABLE ALWAYS_INLINE void load_run(SampleType width, const ArrayStep *step, ValueRun run,
                                     uint64_t bits[ARRAY_RUN])
{
    const char *first = band_start(step, run.line, run.band) + run.first * step->steps.sample;
    const int64_t stride = run.step * step->steps.sample;
    const bool half = width == TYPE_FLOAT32 && step->half;
    UNROLLED
    for (uint32_t i = 0; i < ARRAY_RUN; i++) {
        const char *at = run.first + i * run.step < step->samples ? first + i * stride : first;
        bits[i] = half ? load_bits(2, at) : load_bits(type_bytes(width), at);
    }
    UNROLLED
    for (int i = 0; i < ARRAY_RUN; i++)
        bits[i] = half ? widen_half(step->half, (uint32_t)bits[i]) : bits[i];
}

PORTABLE ALWAYS_INLINE bool in_span(SampleType width, BitRange range, uint64_t bits)
{
    return type_bytes(width) == 8 ? bits - range.lowest <= range.span
                                  : (uint32_t)bits - (uint32_t)range.lowest <= (uint32_t)range.span;
}

PORTABLE ALWAYS_INLINE void judge_value(SampleType width, const ArrayStep *step, uint32_t pixel,
                                        uint64_t bits, uint32_t totals[3])
{
    const int mark = mark_of(width, &step->rule, bits);
    if (step->weights) {
        totals[0] += mark == MARK_INVALID && step->weights[pixel];
        return;
    }
    uint32_t *counts = &((PixelReport *)(step->reports + 1))[pixel].counts;
    if (mark)
        count_one(counts, mark == MARK_INVALID ? REPORT_INVALID : REPORT_LONE_FILL);
    else if (step->finds_near_misses && is_near_miss(&step->rule, value_of_bits(width, bits)))
        set_flag(counts, REPORT_NEAR_MISS);
    if (step->counts_likely && in_span(width, step->likely, bits)) {
        totals[1] += bits == step->likely.likely;
        totals[2]++;
    }
}

PORTABLE ALWAYS_INLINE void judge_run(SampleType width, const ArrayStep *step, uint32_t thread)
{
    const ValueRun run = run_of(step, thread);
    uint64_t bits[ARRAY_RUN];
    load_run(width, step, run, bits);
    // Nearly all runs hold only valid values that are far from any fill, which a few comparisons show.
    const ValidRange range = valid_range(&step->rule);
    bool noted = step->rule.fill_count > 1;
    UNROLLED
    for (int i = 0; i < ARRAY_RUN; i++)
        noted |= is_outside(width, range, &bits[i], 0) |
                 (step->rule.fill_count && is_fill(width, step->rule.fill[0], &bits[i], 0)) |
                 (step->counts_likely && in_span(width, step->likely, bits[i])) |
                 (type_is_float(width) && step->finds_near_misses &&
                  is_near_miss(&step->rule, value_of_bits(width, bits[i])));
    if (!noted)
        return;
    uint32_t totals[3] = {0, 0, 0};
    UNROLLED
    for (uint32_t i = 0; i < ARRAY_RUN; i++)
        if (run.first + i * run.step < step->samples)
            judge_value(width, step, run.line * step->samples + run.first + i * run.step, bits[i], totals);
    if (totals[0])
        count_up(step->by_band + run.band, totals[0]);
    if (totals[2]) {
        count_up(&step->reports->likely, totals[1]);
        count_up(&step->reports->around_likely, totals[2]);
    }
}

PORTABLE ALWAYS_INLINE void read_run(SampleType width, const ArrayStep *step, uint32_t thread)
{
    const ValueRun run = run_of(step, thread);
    uint64_t bits[ARRAY_RUN];
    load_run(width, step, run, bits);
    const int64_t first = run.line * step->strides.line + run.band * step->strides.band +
                          run.first * step->strides.sample,
                  stride = run.step * step->strides.sample;
    UNROLLED
    for (uint32_t i = 0; i < ARRAY_RUN; i++) {
        if (run.first + i * run.step >= step->samples)
            continue;
        if (type_bytes(width) == 1)
            ((uint8_t *)step->block)[first + i * stride] = (uint8_t)bits[i];
        else if (type_bytes(width) == 2)
            ((uint16_t *)step->block)[first + i * stride] = (uint16_t)bits[i];
        else if (type_bytes(width) == 4)
            ((uint32_t *)step->block)[first + i * stride] = (uint32_t)bits[i];
        else
            ((uint64_t *)step->block)[first + i * stride] = bits[i];
    }
}

PORTABLE void place_score(const ArrayStep *step, uint32_t thread)
{
    const bool blank = step->stage == ARRAY_BLANK;
    const uint32_t pixel = thread / step->bands, at = blank ? pixel : step->list[pixel];
    const uint32_t line_stride = blank ? step->samples : (uint32_t)step->strides.line,
                   sample_stride = blank ? 1 : (uint32_t)step->strides.sample;
    char *scores = step->corner + at / line_stride * step->steps.line +
                   at % line_stride / sample_stride * step->steps.sample;
    ((float *)scores)[thread % step->bands] = blank ? NAN : ((const float *)step->block)[thread];
}

PORTABLE uint32_t array_threads(const ArrayStep *step)
{
    if (step->stage == ARRAY_JUDGE || step->stage == ARRAY_READ)
        return step->lines * runs_in_line(step) * step->bands;
    const uint32_t pixels = step->stage == ARRAY_PLACE ? step->listed : step->lines * step->samples;
    return step->stage == ARRAY_DIGEST ? pixels : pixels * step->bands;
}

PORTABLE ALWAYS_INLINE void array_run(ArrayStage stage, const ArrayStep *step, uint32_t thread)
{
    if (stage == ARRAY_DIGEST)
        FOR_WIDTH(step->rule.type, digest_pixel, step, thread);
    else if (stage == ARRAY_JUDGE)
        FOR_WIDTH(step->rule.type, judge_run, step, thread);
    else if (stage == ARRAY_READ)
        FOR_WIDTH(step->rule.type, read_run, step, thread);
    else
        place_score(step, thread);
}
