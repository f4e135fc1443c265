#include "analysis/survey_plumes.h"

#include <math.h>
#include <stdlib.h>

// The least significance of a plume's pixels, of its peak, and of its peak under the blind filter.
#define OUTLINE 3.0f
#define PEAK 5.0f
#define BLIND_PEAK 4.0f
#define BLIND_SHARE 0.5
#define KG_PER_MOLAR_MASS (1e-9 * 101325 / (8.314462 * 288.15)) // of 1 ppm m over 1 m2 at sea level
#define CALIBRATION_ERROR 0.1

enum {
    MARGIN = 4,        // pixels around a plume that are kept out of the background
    JOINING_REACH = 3, // outlines that are so many pixels apart are one plume
    SHIFTS = 20,       // of an outline, along each axis
    LEAST_SHIFTS = 20, // that must land on background for an estimate of the error
};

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
                if (pixel_is_background(maps->flags[at])) {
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

// Returns whether a plume's columns are short, and over a third of their pixels are near a plume. The members
// must be in rising order.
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

// Returns the greatest distance between two of the rising members, and at least 1. Only the first and the
// last member of a column can be among those two, so `members` is cut down to these.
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

// Measures a plume in pixels: its mass is the sum of its ppm m, and its rate is that over its length.
// survey_finish converts them to kg.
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
    return (FoundPlume){.line = peak % maps->lines,
                        .sample = peak / maps->lines,
                        .pixels = count,
                        .peak = map[peak],
                        .mass = sum,
                        .mass_error = error,
                        .longitude = NAN,
                        .latitude = NAN,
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

// Counts the plumes, and also measures them unless `plumes` is NULL.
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
    survey_maps_complete(maps);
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
