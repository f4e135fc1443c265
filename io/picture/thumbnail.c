#include "io/picture/thumbnail.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PROBES = 16384 }; // for a band's percentiles

static int64_t step_for(ThumbnailRequest request, Window window)
{
    return max64(1, divide_up(max64(window.lines, window.samples), request.most_side));
}

static int64_t most_bands(ThumbnailRequest request)
{
    return request.shown == SHOWN_DETECTION || request.shown == SHOWN_CLASSES ? 1 : request.most_bands;
}

int64_t thumbnail_bytes(ThumbnailRequest request, Window window)
{
    const int64_t step = step_for(request, window);
    const int64_t pixels = divide_up(window.lines, step) * divide_up(window.samples, step);
    return (most_bands(request) * pixels + MOST_PROBES) * (int64_t)sizeof(float);
}

static int64_t choose_band(const Thumbnail *thumbnail, int64_t index, int64_t bands)
{
    if (thumbnail->shown != SHOWN_SPECTRA)
        return index;
    const int64_t part = thumbnail->band_count - 1 - index;
    return (2 * part + 1) * bands / (2 * thumbnail->band_count);
}

bool thumbnail_begin(Thumbnail *thumbnail, ThumbnailRequest request, const RasterLayout *layout, Arena *arena,
                     Error *error)
{
    const int64_t step = step_for(request, layout->window);
    *thumbnail = (Thumbnail){.shown = request.shown,
                             .window = layout->window,
                             .step = step,
                             .lines = divide_up(layout->window.lines, step),
                             .samples = divide_up(layout->window.samples, step),
                             .band_count = min64(most_bands(request), layout->bands)};
    const int64_t pixels = thumbnail->lines * thumbnail->samples;
    for (int64_t index = 0; index < thumbnail->band_count; index++) {
        const int64_t band = layout->shown_band + choose_band(thumbnail, index, layout->bands);
        float *scores = arena_alloc(arena, pixels, sizeof *scores, error);
        const char *name = arena_format(arena, error, "%s", layout->band_names[band]);
        if (error->status)
            return false;
        for (int64_t i = 0; i < pixels; i++)
            scores[i] = NAN;
        thumbnail->bands[index] =
            (ThumbnailBand){.name = name, .band = band, .scores = scores, .lock = PTHREAD_MUTEX_INITIALIZER};
    }
    return true;
}

static bool outdoes(float score, float kept, ShownScores shown)
{
    if (isnan(kept))
        return true;
    if (shown == SHOWN_COMPONENTS && fabsf(score) != fabsf(kept))
        return fabsf(score) > fabsf(kept);
    return score > kept;
}

static void shrink_window(const Thumbnail *thumbnail, float *shrunk, Window window, const float *scores)
{
    const int64_t step = thumbnail->step;
    const int64_t top = window.line - thumbnail->window.line, left = window.sample - thumbnail->window.sample;
    for (int64_t line = 0; line < window.lines; line++) {
        const float *row = scores + line * window.samples;
        float *kept = shrunk + (top + line) / step * thumbnail->samples + left / step;
        int64_t square_end = step - left % step;
        for (int64_t sample = 0; sample < window.samples; sample++) {
            if (sample == square_end) {
                square_end += step;
                kept++;
            }
            const bool is_first = sample == square_end - step && (top + line) % step == 0;
            if (thumbnail->shown == SHOWN_CLASSES ? is_first : outdoes(row[sample], *kept, thumbnail->shown))
                *kept = row[sample];
        }
    }
}

void thumbnail_add(Thumbnail *thumbnail, int64_t band, Window window, const float *scores)
{
    for (ThumbnailBand *own = thumbnail->bands; own < thumbnail->bands + thumbnail->band_count; own++) {
        if (own->band != band)
            continue;
        pthread_mutex_lock(&own->lock);
        shrink_window(thumbnail, own->scores, window, scores);
        pthread_mutex_unlock(&own->lock);
    }
}

static int compare_floats(const void *a, const void *b)
{
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

// Some of a band's finite scores in rising order, and the ends of them all.
typedef struct {
    float *sorted;
    int64_t count;
    float least, most;
} ScoreProbes;

static ScoreProbes probe_scores(const float *scores, int64_t pixels, float *room)
{
    ScoreProbes probes = {.sorted = room, .least = INFINITY, .most = -INFINITY};
    int64_t finite = 0;
    for (int64_t i = 0; i < pixels; i++)
        finite += isfinite(scores[i]) != 0;
    // An odd stride does not keep to the same few columns of a picture whose width is a power of two.
    const int64_t stride = divide_up(finite, MOST_PROBES) | 1;
    int64_t wait = 0;
    for (int64_t i = 0; i < pixels; i++) {
        if (!isfinite(scores[i]))
            continue;
        probes.least = scores[i] < probes.least ? scores[i] : probes.least;
        probes.most = scores[i] > probes.most ? scores[i] : probes.most;
        if (wait == 0) {
            room[probes.count++] = scores[i];
            wait = stride;
        }
        wait--;
    }
    qsort(room, (size_t)probes.count, sizeof *room, compare_floats);
    return probes;
}

static double percentile(const ScoreProbes *probes, double percent)
{
    return probes->sorted[lround(percent / 100 * (double)(probes->count - 1))];
}

static void stretch_band(ThumbnailBand *band, ShownScores shown, const ScoreProbes *probes)
{
    band->low = percentile(probes, 2);
    band->high = percentile(probes, 98);
    if (shown == SHOWN_DETECTION) {
        // The background stays dark, so that the rare high scores stand out.
        const double median = percentile(probes, 50);
        band->high = fmin(probes->most, median + 4 * (band->high - median));
    }
    if (band->high > band->low)
        return;
    band->low = probes->least;
    band->high = probes->most;
}

bool thumbnail_stretch(Thumbnail *thumbnail, Error *error)
{
    Arena arena = {0};
    float *room = arena_alloc(&arena, MOST_PROBES, sizeof *room, error);
    for (int64_t index = 0; room && index < thumbnail->band_count; index++) {
        ThumbnailBand *band = &thumbnail->bands[index];
        const ScoreProbes probes = probe_scores(band->scores, thumbnail->lines * thumbnail->samples, room);
        if (probes.count)
            stretch_band(band, thumbnail->shown, &probes);
    }
    arena_free(&arena);
    return !error->status;
}

static uint8_t shade_of(float score, double low, double gain)
{
    if (isnan(score))
        return SHADE_NO_SCORE;
    const double shade = SHADE_LOWEST + (score - low) * gain + 0.5;
    if (shade >= SHADE_HIGHEST)
        return SHADE_HIGHEST;
    return shade > SHADE_LOWEST ? (uint8_t)shade : SHADE_LOWEST;
}

void thumbnail_shades(const Thumbnail *thumbnail, int64_t index, int64_t line, uint8_t *shades)
{
    const ThumbnailBand *band = &thumbnail->bands[index];
    const double gain =
        band->high > band->low ? (SHADE_HIGHEST - SHADE_LOWEST) / (band->high - band->low) : 0;
    const float *scores = band->scores + line * thumbnail->samples;
    for (int64_t sample = 0; sample < thumbnail->samples; sample++)
        shades[sample] = thumbnail->shown == SHOWN_CLASSES
                             ? class_shade(isnan(scores[sample]) ? 0 : (int64_t)scores[sample])
                             : shade_of(scores[sample], band->low, gain);
}
