#include "analysis/survey_maps.h"

#include "core/samples.h"

#include <stdlib.h>
#include <string.h>

#define MAD_TO_DEVIATION 1.4826
#define BLUR 1.5 // pixels
#define LEAST_GAIN_SHARE 0.1f

enum { BLUR_REACH = 6, GAIN_BINS = 10 };
enum { MOST_SAMPLED = 1 << 17 }; // so many pixels give the spread of a bin of gains to 1%

typedef struct SampledPixel {
    float key, other;
} SampledPixel;

// The noise of the score as a function of the gain, at the median gain of each bin.
typedef struct {
    float gains[GAIN_BINS], spreads[GAIN_BINS];
} NoiseCurve;

int64_t survey_maps_bytes(int64_t pixels)
{
    return pixels + SURVEY_FILTERS * (pixels * 5 * (int64_t)sizeof(float) +
                                      min64(pixels, MOST_SAMPLED) * (int64_t)sizeof(SampledPixel));
}

bool survey_maps_open(SurveyMaps *maps, int64_t lines, int64_t samples, Arena *arena, Error *error)
{
    const int64_t pixels = lines * samples;
    *maps = (SurveyMaps){lines, samples, .flags = arena_alloc(arena, pixels, 1, error)};
    for (int filter = 0; filter < SURVEY_FILTERS; filter++) {
        maps->scores[filter] = arena_alloc(arena, pixels, sizeof(float), error);
        maps->gains[filter] = arena_alloc(arena, pixels, sizeof(float), error);
        maps->enhancements[filter] = arena_alloc(arena, pixels, sizeof(float), error);
        maps->significances[filter] = arena_alloc(arena, pixels, sizeof(float), error);
        maps->scratch[filter] = arena_alloc(arena, pixels, sizeof(float), error);
        maps->sampled[filter] = arena_alloc(arena, min64(pixels, MOST_SAMPLED), sizeof(SampledPixel), error);
    }
    return !error->status;
}

// Lists the background's pixels, or an even sample of them where they are many, and returns their number.
static int64_t sample_background(const SurveyMaps *maps, const float *keys, const float *others,
                                 SampledPixel *sampled)
{
    const int64_t pixels = maps->lines * maps->samples;
    int64_t total = 0, count = 0;
    for (int64_t i = 0; i < pixels; i++)
        total += pixel_is_background(maps->flags[i]);
    for (int64_t i = 0, credit = 0, wanted = min64(total, MOST_SAMPLED); i < pixels; i++)
        if (pixel_is_background(maps->flags[i]) && (credit += wanted) >= total) {
            credit -= total;
            if (isfinite(keys[i]) && isfinite(others[i]))
                sampled[count++] = (SampledPixel){keys[i], others[i]};
        }
    return count;
}

// Moves the items whose keys are below `limit`, or with `or_equal` not above it, to the front, and counts
// them. It has no branch on the keys, which no processor could predict.
static inline ALWAYS_INLINE int64_t partition(SampledPixel *items, int64_t count, float limit, bool or_equal)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const SampledPixel item = items[i];
        items[i] = items[front];
        items[front] = item;
        front += or_equal ? item.key <= limit : item.key < limit;
    }
    return front;
}

// Returns the key of that rank, and leaves none larger before it and none smaller after it.
static float select_rank(SampledPixel *items, int64_t count, int64_t rank)
{
    for (uint64_t random = 1;;) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        const float pivot = items[(random >> 32) * (uint64_t)count >> 32].key;
        int64_t front = partition(items, count, pivot, false);
        if (rank < front) {
            count = front;
            continue;
        }
        if (!front && rank < (front = partition(items, count, pivot, true)))
            return pivot;
        items += front;
        count -= front;
        rank -= front;
    }
}

static float median(SampledPixel *items, int64_t count)
{
    if (!count)
        return NAN;
    const float upper = select_rank(items, count, count / 2);
    float lower = count % 2 ? upper : items[0].key;
    for (int64_t i = 0; i < count / 2; i++)
        lower = items[i].key > lower ? items[i].key : lower;
    return lower / 2 + upper / 2;
}

// Returns a robust standard deviation of the items' `other` values, and sets `centre` to their median.
static float spread(SampledPixel *items, int64_t count, float *centre)
{
    for (int64_t i = 0; i < count; i++)
        items[i].key = items[i].other;
    *centre = median(items, count);
    for (int64_t i = 0; i < count; i++)
        items[i].key = fabsf(items[i].key - *centre);
    return (float)MAD_TO_DEVIATION * median(items, count);
}

static NoiseCurve find_noise(const SurveyMaps *maps, int filter)
{
    NoiseCurve curve;
    SampledPixel *items = maps->sampled[filter];
    int64_t left = sample_background(maps, maps->gains[filter], maps->scores[filter], items);
    for (int i = 0; i < GAIN_BINS; i++) {
        const int64_t count = divide_up(left, GAIN_BINS - i);
        if (count < left)
            select_rank(items, left, count);
        curve.gains[i] = median(items, count);
        curve.spreads[i] = spread(items, count, &(float){0});
        items += count;
        left -= count;
    }
    return curve;
}

static inline ALWAYS_INLINE float noise_at(const NoiseCurve *curve, float gain)
{
    float noise = curve->spreads[0];
    for (int i = 1; i < GAIN_BINS; i++) {
        const float share = (gain - curve->gains[i - 1]) / (curve->gains[i] - curve->gains[i - 1]);
        const float above = share > 0 ? share : 0;
        noise += (above < 1 ? above : 1) * (curve->spreads[i] - curve->spreads[i - 1]);
    }
    return noise;
}

VECTORISED static void standardise(const SurveyMaps *maps, int filter, NoiseCurve curve, float *restrict to)
{
    const float *restrict scores = maps->scores[filter], *restrict gains = maps->gains[filter];
    const uint8_t *restrict flags = maps->flags;
    for (int64_t i = 0, pixels = maps->lines * maps->samples; i < pixels; i++) {
        const float ratio = scores[i] / noise_at(&curve, gains[i]);
        to[i] = (flags[i] & PIXEL_SCORED) && fabsf(ratio) < INFINITY ? ratio : 0;
    }
}

// Blurs along the columns or across them, with 0 beyond the edges. The weights need not sum to 1, as the
// result is standardised afterwards.
VECTORISED static void blur(const SurveyMaps *maps, bool across, const float *restrict from,
                            float *restrict to)
{
    const int64_t lines = maps->lines;
    float weights[BLUR_REACH + 1];
    for (int i = 0; i <= BLUR_REACH; i++)
        weights[i] = (float)exp(-0.5 * i * i / (BLUR * BLUR));
    for (int64_t sample = 0; sample < maps->samples; sample++, to += lines) {
        memset(to, 0, (size_t)lines * sizeof *to);
        for (int step = -BLUR_REACH; step <= BLUR_REACH; step++) {
            const int64_t other = across ? sample + step : sample, down = across ? 0 : step;
            if (other < 0 || other >= maps->samples)
                continue;
            const float weight = weights[abs(step)];
            for (int64_t line = max64(0, -down), end = min64(lines, lines - down); line < end; line++)
                to[line] += weight * from[other * lines + line + down];
        }
    }
}

void survey_find_significance(const SurveyMaps *maps, int filter)
{
    float *z = maps->significances[filter], centre;
    standardise(maps, filter, find_noise(maps, filter), z);
    blur(maps, false, z, maps->scratch[filter]);
    blur(maps, true, maps->scratch[filter], z);
    const float scale =
        1 / spread(maps->sampled[filter], sample_background(maps, z, z, maps->sampled[filter]), &centre);
    for (int64_t i = 0, pixels = maps->lines * maps->samples; i < pixels; i++)
        z[i] = (z[i] - centre) * scale;
}

void survey_maps_complete(SurveyMaps *maps)
{
    const float *gains = maps->gains[SURVEY_PLAIN];
    const NoiseCurve curve = find_noise(maps, SURVEY_PLAIN);
    const float least =
        LEAST_GAIN_SHARE * median(maps->sampled[0], sample_background(maps, gains, gains, maps->sampled[0]));
    maps->uncertainties = maps->significances[SURVEY_PLAIN];
    maps->labels = maps->scratch[1];
    for (int64_t i = 0, pixels = maps->lines * maps->samples; i < pixels; i++) {
        const bool scored = maps->flags[i] & PIXEL_SCORED, dark = scored && !(gains[i] > least);
        maps->uncertainties[i] = scored ? noise_at(&curve, gains[i]) / fabsf(gains[i]) : NAN;
        for (int filter = 0; filter < SURVEY_FILTERS && (dark || !scored); filter++)
            maps->enhancements[filter][i] = scored ? 0 : NAN;
        maps->labels[i] = 0;
        maps->flags[i] = (uint8_t)((maps->flags[i] & ~PIXEL_VISITED) | (dark ? PIXEL_DARK : 0) |
                                   (maps->flags[i] & PIXEL_IN_PLUME ? 0 : PIXEL_VISITED));
    }
}
