#include "tests/backends/scene.h"

#include "tests/support.h"

#include <string.h>

static bool is_float(SampleType type)
{
    return type == TYPE_FLOAT32 || type == TYPE_FLOAT64;
}

// All bands swing together, but band 1 only twice in full. It then follows by less than half a unit of its
// digits for a while, and then rests.
static long double draw_faint(int64_t pixel, int64_t band)
{
    const long double sign = pixel % 2 ? 1 : -1;
    if (band != 1 || pixel < 2)
        return sign;
    return pixel < 1000 ? sign * 0x1.fp-40L : 0;
}

static long double draw(const Trial *trial, int64_t pixel, int64_t band, uint64_t *seed)
{
    if (trial->values == VALUES_FAINT)
        return draw_faint(pixel, band);
    const bool is_signed = type_name(trial->type)[0] != 'u';
    const long double span = is_float(trial->type) ? 1e6L : ldexpl(1, 8 * (int)type_bytes(trial->type));
    const long double lowest = is_signed ? -span / 2 : 0, highest = lowest + span - 1;
    const long double unit = (long double)random_bits(seed) * 0x1p-64L;
    const long double stripe = trial->type == TYPE_FLOAT32 ? 0x1p34L : span / 4;
    const long double values[] = {highest - unit * fminl(span / 4, 3000),
                                  lowest + span / 2 + unit * span / 6,
                                  lowest + unit * (span - 1),
                                  unit < 0.5 ? lowest : highest,
                                  lowest,
                                  pixel ? lowest + 3 * unit : highest,
                                  pixel < trial->samples ? 9 * unit : stripe + 9 * unit};
    const long double value = values[trial->values];
    if (trial->type == TYPE_FLOAT32)
        return (float)value;
    return trial->type == TYPE_FLOAT64 ? (double)value : floorl(value);
}

static bool holds_fill(const Trial *trial, int64_t line, int64_t sample, int64_t band, uint64_t *seed)
{
    const bool odd_band = trial->bands > 1 && band == trial->bands / 2;
    switch (trial->fill) {
    case FILL_BORDER:
        return sample < (line * 7) % (trial->samples / 3 + 1);
    case FILL_SCATTERED:
        return random_between(seed, 0, 8 * trial->bands) == 0;
    case FILL_DEAD_BAND:
        return odd_band || sample == 1;
    case FILL_LATE_BAND:
        return odd_band && line < trial->lines / 2;
    default:
        return false;
    }
}

static void store(void *stored, SampleType type, int64_t index, long double value)
{
    if (type == TYPE_FLOAT32) {
        ((float *)stored)[index] = (float)value;
    } else if (type == TYPE_FLOAT64) {
        ((double *)stored)[index] = (double)value;
    } else {
        const uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
        memcpy((char *)stored + index * type_bytes(type), &bits, (size_t)type_bytes(type));
    }
}

TrialScene scene_make(const Trial *trial, Arena *arena)
{
    const int64_t bands = trial->bands, count = trial->lines * trial->samples * bands;
    const TrialScene scene = {must_allocate(arena, count, (size_t)type_bytes(trial->type)),
                              must_allocate(arena, count, sizeof(long double)),
                              must_allocate(arena, bands, sizeof(bool))};
    uint64_t seed = trial->seed;
    for (int64_t i = 0; i < count; i++) {
        const int64_t band = i % bands, pixel = i / bands, line = pixel / trial->samples,
                      sample = pixel % trial->samples;
        const int64_t places[] = {band * (count / bands) + pixel,
                                  (line * bands + band) * trial->samples + sample, i};
        const long double fills[] = {SCENE_NODATA, NAN, -INFINITY};
        const long double value = holds_fill(trial, line, sample, band, &seed)
                                      ? fills[is_float(trial->type) ? pixel % 3 : 0]
                                      : draw(trial, pixel, band, &seed);
        store(scene.stored, trial->type, places[trial->interleave], value);
        scene.truth[i] = !isfinite(value) || (trial->fill && value == SCENE_NODATA) ? NAN : value;
        scene.live[band] |= !isnan(scene.truth[i]);
    }
    return scene;
}

bool scene_observe(const TrialScene *scene, const Trial *trial, int64_t line, int64_t sample,
                   long double *values)
{
    const Noise noise = trial->noise;
    const int64_t other_line = line + (noise && noise != NOISE_RIGHT);
    const int64_t other_sample =
        sample + (noise == NOISE_LOWER_RIGHT || noise == NOISE_RIGHT) - (noise == NOISE_LOWER_LEFT);
    if (other_line >= trial->lines || other_sample < 0 || other_sample >= trial->samples ||
        (trial->column_width && sample / trial->column_width != other_sample / trial->column_width))
        return false;
    bool any = false;
    for (int64_t band = 0; band < trial->bands; band++) {
        values[band] =
            scene->truth[(line * trial->samples + sample) * trial->bands + band] -
            (noise ? scene->truth[(other_line * trial->samples + other_sample) * trial->bands + band] : 0);
        if (!scene->live[band] && !trial->shape.rows)
            values[band] = 0;
        else if (isnan(values[band]))
            return false;
        any |= scene->live[band];
    }
    return any;
}
