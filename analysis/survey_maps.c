#include "analysis/survey_maps.h"

#include "core/samples.h"

#include <stdlib.h>
#include <string.h>

#define MAD_TO_DEVIATION 1.4826
#define BLUR 1.5 // pixels
// Significances: of a candidate's pixels, of its peak, and of its peak under the blind filter.
#define OUTLINE 3.0f
#define PEAK 5.0f
#define BLIND_PEAK 4.0f
#define BLIND_SHARE 0.5
#define LEAST_GAIN_SHARE 0.1f
#define KG_PER_MOLAR_MASS (1e-9 * 101325 / (8.314462 * 288.15)) // of 1 ppm m over 1 m2 at sea level
#define CALIBRATION_ERROR 0.1

enum { BLUR_REACH = 6, MARGIN = 4, JOINING_REACH = 3, CLASSES = 10, SHIFTS = 20, LEAST_SHIFTS = 20 };
enum { MOST_DRAWN = 1 << 17 }; // so many give a class's spread to 1%

typedef struct SampledPixel {
    float key, other;
} SampledPixel;

// The noise of the score, by the gain.
typedef struct {
    float gains[CLASSES], spreads[CLASSES];
} NoiseCurve;

int64_t survey_maps_bytes(int64_t pixels)
{
    return pixels + SURVEY_FILTERS * (pixels * 5 * (int64_t)sizeof(float) +
                                      min64(pixels, MOST_DRAWN) * (int64_t)sizeof(SampledPixel));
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
        maps->drawn[filter] = arena_alloc(arena, min64(pixels, MOST_DRAWN), sizeof(SampledPixel), error);
    }
    return !error->status;
}

static bool is_background(uint8_t flags)
{
    return (flags & (PIXEL_SCORED | PIXEL_ELIGIBLE | PIXEL_NEAR_PLUME | PIXEL_DARK)) ==
           (PIXEL_SCORED | PIXEL_ELIGIBLE);
}

// Takes the background, or an even sample of it where it is large, and returns how many those are.
static int64_t draw(const SurveyMaps *maps, const float *keys, const float *others, SampledPixel *drawn)
{
    const int64_t pixels = maps->lines * maps->samples;
    int64_t total = 0, count = 0;
    for (int64_t i = 0; i < pixels; i++)
        total += is_background(maps->flags[i]);
    for (int64_t i = 0, credit = 0, wanted = min64(total, MOST_DRAWN); i < pixels; i++)
        if (is_background(maps->flags[i]) && (credit += wanted) >= total) {
            credit -= total;
            if (isfinite(keys[i]) && isfinite(others[i]))
                drawn[count++] = (SampledPixel){keys[i], others[i]};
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

// Of the items' `other` values, whose median it gives too.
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
    SampledPixel *items = maps->drawn[filter];
    int64_t left = draw(maps, maps->gains[filter], maps->scores[filter], items);
    for (int i = 0; i < CLASSES; i++) {
        const int64_t count = divide_up(left, CLASSES - i);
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
    for (int i = 1; i < CLASSES; i++) {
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

// Along the columns or across them, with 0 beyond the edges. The weights need no scale, as the result is
// given one.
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
    const float scale = 1 / spread(maps->drawn[filter], draw(maps, z, z, maps->drawn[filter]), &centre);
    for (int64_t i = 0, pixels = maps->lines * maps->samples; i < pixels; i++)
        z[i] = (z[i] - centre) * scale;
}

static Window around(const SurveyMaps *maps, int64_t pixel, int64_t reach)
{
    const Window square = {pixel % maps->lines - reach, 2 * reach + 1, pixel / maps->lines - reach,
                           2 * reach + 1};
    return window_intersection(square, (Window){0, maps->lines, 0, maps->samples});
}

// Lists the pixels that steps of up to `reach` lead to from `seed`, over those that are not yet visited.
static int64_t flood(const SurveyMaps *maps, int64_t seed, int64_t reach, uint32_t *members)
{
    int64_t count = 1;
    members[0] = (uint32_t)seed;
    maps->flags[seed] |= PIXEL_VISITED;
    for (int64_t next = 0; next < count; next++) {
        const Window near = around(maps, members[next], reach);
        for (int64_t sample = near.sample; sample < near.sample + near.samples; sample++)
            for (int64_t i = sample * maps->lines + near.line, end = i + near.lines; i < end; i++)
                if (!(maps->flags[i] & PIXEL_VISITED)) {
                    maps->flags[i] |= PIXEL_VISITED;
                    members[count++] = (uint32_t)i;
                }
    }
    return count;
}

// A feature of the ground is broad, and so fades under the blind filter, where a gas does not.
static bool is_gas(const SurveyMaps *maps, const uint32_t *members, int64_t count)
{
    float peaks[SURVEY_FILTERS] = {0};
    double means[SURVEY_FILTERS];
    for (int filter = 0; filter < SURVEY_FILTERS; filter++) {
        double score = 0, gain = 0;
        for (const uint32_t *at = members; at < members + count; at++) {
            peaks[filter] = fmaxf(peaks[filter], maps->significances[filter][*at]);
            score += maps->scores[filter][*at];
            gain += maps->gains[filter][*at];
        }
        means[filter] = score / gain;
    }
    return peaks[SURVEY_PLAIN] > PEAK && peaks[SURVEY_BLIND] > BLIND_PEAK &&
           means[SURVEY_BLIND] > BLIND_SHARE * means[SURVEY_PLAIN];
}

void survey_outline(const SurveyMaps *maps)
{
    const int64_t pixels = maps->lines * maps->samples;
    uint8_t *flags = maps->flags;
    uint32_t *members = maps->scratch[0];
    for (int64_t i = 0; i < pixels; i++) {
        const bool candidate = (flags[i] & PIXEL_SCORED) && maps->significances[SURVEY_PLAIN][i] > OUTLINE;
        flags[i] = (uint8_t)((flags[i] & ~(PIXEL_IN_PLUME | PIXEL_NEAR_PLUME | PIXEL_VISITED)) |
                             (candidate ? 0 : PIXEL_VISITED));
    }
    for (int64_t seed = 0; seed < pixels; seed++) {
        const int64_t count = flags[seed] & PIXEL_VISITED ? 0 : flood(maps, seed, 1, members);
        if (!count || !is_gas(maps, members, count))
            continue;
        for (const uint32_t *at = members; at < members + count; at++) {
            flags[*at] |= PIXEL_IN_PLUME;
            const Window near = around(maps, *at, MARGIN);
            for (int64_t sample = near.sample; sample < near.sample + near.samples; sample++)
                for (int64_t line = near.line; line < near.line + near.lines; line++)
                    flags[sample * maps->lines + line] |= PIXEL_NEAR_PLUME;
        }
    }
}

static void complete_pixels(SurveyMaps *maps)
{
    const float *gains = maps->gains[SURVEY_PLAIN];
    const NoiseCurve curve = find_noise(maps, SURVEY_PLAIN);
    const float least = LEAST_GAIN_SHARE * median(maps->drawn[0], draw(maps, gains, gains, maps->drawn[0]));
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

// How much the outline's sum varies where there is no gas, found by moving the outline over the background.
static double scatter_of(const SurveyMaps *maps, const uint32_t *members, int64_t count)
{
    const uint32_t lines = (uint32_t)maps->lines, samples = (uint32_t)maps->samples;
    double sums[SHIFTS][SHIFTS] = {0}, squares = 0;
    int64_t clear[SHIFTS][SHIFTS] = {0}, used = 0;
    for (const uint32_t *member = members; member < members + count; member++)
        for (int64_t right = 0; right < SHIFTS; right++) {
            const int64_t column = (*member / lines + right * samples / SHIFTS) % samples * lines;
            for (int64_t down = 0, top = *member % lines; down < SHIFTS; down++) {
                const int64_t line = top + down * lines / SHIFTS,
                              at = column + line - (line < lines ? 0 : lines);
                if (is_background(maps->flags[at])) {
                    sums[right][down] += maps->enhancements[SURVEY_BLIND][at];
                    clear[right][down]++;
                }
            }
        }
    for (int right = 0; right < SHIFTS; right++)
        for (int down = 0; down < SHIFTS; down++)
            if (2 * clear[right][down] >= count) {
                squares += sums[right][down] * sums[right][down] * (double)count / (double)clear[right][down];
                used++;
            }
    return used < LEAST_SHIFTS ? NAN : sqrt(squares / (double)used);
}

static int compare_members(const void *first, const void *second)
{
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

// Whether its columns are short, and over a third of them is near a plume. The members rise.
static bool is_crowded(const SurveyMaps *maps, const uint32_t *members, int64_t count)
{
    int64_t eligible = 0, near = 0;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const int64_t column = members[first] / maps->lines;
        while (end < count && members[end] / maps->lines == column)
            end++;
        for (int64_t i = column * maps->lines; i < (column + 1) * maps->lines; i++) {
            const int64_t weight = maps->flags[i] & PIXEL_ELIGIBLE ? end - first : 0;
            eligible += weight;
            near += maps->flags[i] & PIXEL_NEAR_PLUME ? weight : 0;
        }
    }
    return eligible < SURVEY_SHORT_COLUMN * count && 3 * near > eligible;
}

// The greatest distance between two of the rising members, and at least 1. Only the ends of a column can be
// those two, and it leaves just them in `members`.
static double find_fetch(uint32_t *members, int64_t count, int64_t lines)
{
    int64_t ends = 0, longest = 1;
    for (int64_t i = 0; i < count; i++)
        if (!ends || i == count - 1 || members[i] / lines != members[ends - 1] / lines ||
            members[i] / lines != members[i + 1] / lines)
            members[ends++] = members[i];
    for (int64_t i = 0; i < ends; i++)
        for (int64_t j = 0; j < i; j++) {
            const int64_t down = members[i] % lines - members[j] % lines,
                          right = members[i] / lines - members[j] / lines;
            longest = max64(longest, down * down + right * right);
        }
    return sqrt((double)longest);
}

// Its mass is left in ppm m over a pixel, and its rate in that for each pixel of the fetch.
static FoundPlume measure(const SurveyMaps *maps, uint32_t *members, int64_t count)
{
    const float *map = maps->enhancements[SURVEY_PLAIN];
    int64_t peak = members[0];
    double sum = 0;
    for (const uint32_t *at = members; at < members + count; at++) {
        peak = map[*at] > map[peak] ? *at : peak;
        sum += maps->enhancements[SURVEY_BLIND][*at];
    }
    qsort(members, (size_t)count, sizeof *members, compare_members);
    const bool crowded = is_crowded(maps, members, count);
    const double error = hypot(scatter_of(maps, members, count), CALIBRATION_ERROR * sum);
    return (FoundPlume){peak % maps->lines,
                        peak / maps->lines,
                        count,
                        map[peak],
                        sum,
                        error,
                        NAN,
                        NAN,
                        .crowded = crowded,
                        .rate = sum / find_fetch(members, count, maps->lines)};
}

static int heaviest_first(const void *first, const void *second)
{
    const FoundPlume *a = first, *b = second;
    if (a->mass != b->mass)
        return a->mass > b->mass ? -1 : 1;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : (a->sample > b->sample) - (a->sample < b->sample);
}

// Floods each plume of the list from its peak, to give its pixels its number.
static void label_plumes(const SurveyMaps *maps, const PlumeList *list)
{
    uint32_t *members = maps->scratch[0];
    for (int64_t i = 0; i < list->count; i++) {
        const FoundPlume *plume = &list->items[i];
        const int64_t count = flood(maps, plume->sample * maps->lines + plume->line, JOINING_REACH, members);
        for (const uint32_t *at = members; at < members + count; at++)
            maps->labels[*at] = (int32_t)i + 1;
    }
}

// Counts the plumes, and measures them too if there is room for that.
static int64_t visit_plumes(const SurveyMaps *maps, FoundPlume *plumes)
{
    const int64_t pixels = maps->lines * maps->samples;
    int64_t found = 0;
    for (int64_t seed = 0; seed < pixels; seed++) {
        if (maps->flags[seed] & PIXEL_VISITED)
            continue;
        const int64_t count = flood(maps, seed, JOINING_REACH, maps->scratch[0]);
        if (plumes)
            plumes[found] = measure(maps, maps->scratch[0], count);
        found++;
    }
    for (int64_t i = 0; i < pixels; i++)
        maps->flags[i] &= (uint8_t)(maps->flags[i] & PIXEL_IN_PLUME ? ~PIXEL_VISITED : UINT8_MAX);
    return found;
}

bool survey_finish(SurveyMaps *maps, PlumeList *list, Arena *arena, Error *error)
{
    complete_pixels(maps);
    list->count = visit_plumes(maps, NULL);
    list->items = arena_alloc(arena, list->count, sizeof *list->items, error);
    if (!list->items)
        return false;
    visit_plumes(maps, list->items);
    qsort(list->items, (size_t)list->count, sizeof *list->items, heaviest_first);
    label_plumes(maps, list);
    const double side = list->pixel_size ? list->pixel_size : NAN;
    for (FoundPlume *plume = list->items; plume < list->items + list->count; plume++) {
        const double kg = plume->crowded ? NAN : KG_PER_MOLAR_MASS * list->molar_mass * side * side;
        plume->mass *= kg;
        plume->mass_error *= kg;
        plume->rate *= list->wind ? 3600 * list->wind * kg / side : NAN;
    }
    return true;
}
