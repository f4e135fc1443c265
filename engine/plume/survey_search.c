#include "engine/plume/survey_search.h"

#include "analysis/survey_plumes.h"
#include "base/parallel.h"
#include "engine/plume/elements.h"
#include "engine/plume/warnings.h"
#include "engine/results/estimate.h"

#include <inttypes.h>
#include <string.h>

enum { LEAST_REACH = 8, POOLED_PIXELS_PER_BAND = 24, LEAST_COLUMN_PIXELS = 16 };
// A pool slides over a fixed run of columns, whichever thread has them, so that its rounding is always the
// same.
enum { RUN_COLUMNS = 32 };

// Only the caller's thread may ask the client.
static bool go_on(const Survey *survey, int thread, int64_t sample, Error *error)
{
    const ProgressSpan part = span_part(survey->span, (double)sample, 1, (double)survey->window.samples);
    return thread || context_go_on(survey->job->context, part.start, error);
}

static uint8_t *flags_of(const Survey *survey, int64_t sample)
{
    return survey->maps.flags + sample * survey->window.lines;
}

// Returns a column's pixels, with none listed yet. Its values are NULL on failure.
static GasPixels column_of(const Survey *survey, const SurveyWorker *worker, int64_t sample, Error *error)
{
    GasPixels pixels = survey->job->pixels;
    pixels.values = shelf_get(&survey->values, sample, worker->values, error);
    pixels.numbers = worker->numbers;
    pixels.dead = survey->job->plume->groups[sample].dead ? survey->dead + sample * survey->bands : NULL;
    return pixels;
}

// Adds to the list the column's pixels whose flags under `mask` equal `wanted`.
static void list_pixels(const Survey *survey, int64_t sample, int mask, int wanted, GasPixels *pixels)
{
    const uint8_t *flags = flags_of(survey, sample);
    for (int64_t line = 0; line < survey->window.lines; line++)
        if ((flags[line] & mask) == wanted)
            pixels->numbers[pixels->count++] = (uint32_t)line;
}

static bool sum_column(void *user, int thread, int64_t sample, Error *error)
{
    Survey *survey = user;
    const SurveyWorker *worker = &survey->workers[thread];
    GasPixels pixels = column_of(survey, worker, sample, error);
    if (!pixels.values || !go_on(survey, thread, sample, error))
        return false;
    list_pixels(survey, sample, PIXEL_VALID | PIXEL_ELIGIBLE, PIXEL_VALID | PIXEL_ELIGIBLE, &pixels);
    pixels.background = pixels.count;
    list_pixels(survey, sample, PIXEL_VALID | PIXEL_ELIGIBLE, PIXEL_VALID, &pixels);
    if (!elements_screen(&survey->job->input->selection, 0, &pixels, survey->dead + sample * survey->bands,
                         error))
        return false;
    const int64_t valid = pixels.count;
    double *sums = shelf_place(&survey->sums, sample, worker->sums);
    survey_sum(&worker->scratch, &pixels, 1, 0, sums);
    if (pixels.background && survey_sums_look_wild(sums, survey->bands, pixels.background))
        gas_pixels_drop_wild(&pixels);
    if (pixels.count < valid)
        survey_sum(&worker->scratch, &pixels, 1, 0, sums);
    uint8_t *flags = flags_of(survey, sample);
    memset(flags, 0, (size_t)survey->window.lines);
    for (int64_t i = 0; i < pixels.count; i++)
        flags[pixels.numbers[i]] = PIXEL_VALID | (i < pixels.background ? PIXEL_ELIGIBLE | PIXEL_SUMMED : 0);
    survey->summed[sample] = pixels.background;
    survey->changed[sample] = true;
    survey->job->plume->groups[sample] = (GasSummary){
        .wild = valid - pixels.count, .count = pixels.count, .dead = elements_count_dead(&pixels)};
    return shelf_put(&survey->sums, sample, 0, sums, survey->sums_bytes, error);
}

// Few pixels join or leave the background, so only those are added to the sums or taken out.
static bool update_column(void *user, int thread, int64_t sample, Error *error)
{
    Survey *survey = user;
    const SurveyWorker *worker = &survey->workers[thread];
    const int64_t lines = survey->window.lines;
    uint8_t *flags = flags_of(survey, sample);
    int64_t eligible = 0, clear = 0, joining = 0, leaving = 0;
    for (int64_t line = 0; line < lines; line++) {
        eligible += (flags[line] & PIXEL_ELIGIBLE) != 0;
        clear += (flags[line] & (PIXEL_ELIGIBLE | PIXEL_NEAR_PLUME)) == PIXEL_ELIGIBLE;
    }
    const int mask =
        PIXEL_ELIGIBLE | (4 * clear < eligible || clear < LEAST_COLUMN_PIXELS ? 0 : PIXEL_NEAR_PLUME);
    for (int64_t line = 0; line < lines; line++) {
        const bool wanted = (flags[line] & mask) == PIXEL_ELIGIBLE;
        if (wanted == ((flags[line] & PIXEL_SUMMED) != 0))
            continue;
        worker->numbers[wanted ? joining++ : lines - ++leaving] = (uint32_t)line;
        flags[line] ^= PIXEL_SUMMED;
    }
    survey->changed[sample] = joining || leaving;
    if (!survey->changed[sample])
        return true;
    GasPixels pixels = column_of(survey, worker, sample, error);
    double *sums = pixels.values ? shelf_get(&survey->sums, sample, worker->sums, error) : NULL;
    if (!sums)
        return false;
    pixels.background = joining;
    survey_sum(&worker->scratch, &pixels, 1, survey->summed[sample], sums);
    pixels.numbers += lines - leaving;
    pixels.background = leaving;
    survey_sum(&worker->scratch, &pixels, -1, survey->summed[sample] + joining, sums);
    survey->summed[sample] += joining - leaving;
    return shelf_put(&survey->sums, sample, 0, sums, survey->sums_bytes, error);
}

// Returns how many neighbours on each side a column pools. Short columns need more.
static int64_t choose_reach(const Survey *survey)
{
    int64_t pixels = 0, columns = 0;
    for (int64_t sample = 0; sample < survey->window.samples; sample++) {
        pixels += survey->summed[sample];
        columns += survey->summed[sample] > 0;
    }
    return max64(LEAST_REACH, POOLED_PIXELS_PER_BAND * survey->bands * columns / max64(pixels, 1) / 2);
}

static bool change_pool(const Survey *survey, const SurveyWorker *worker, int64_t sample, int sign,
                        int64_t *freedom, Error *error)
{
    if (survey->summed[sample] < 2)
        return true;
    const double *sums = shelf_get(&survey->sums, sample, worker->sums, error);
    if (sums)
        survey_pool(sums, survey->bands, sign, worker->pool);
    *freedom += sign * (survey->summed[sample] - 1);
    return sums;
}

static bool score_column(const Survey *survey, const SurveyWorker *worker, int64_t sample, int64_t freedom,
                         Error *error)
{
    const GasInputs *gas = &survey->job->gas;
    const int64_t lines = survey->window.lines;
    GasSummary *summary = &survey->job->plume->groups[sample];
    summary->noise = NAN;
    if (survey->summed[sample] >= LEAST_COLUMN_PIXELS &&
        freedom >= GAS_LEAST_PIXELS_PER_BAND * survey->bands) {
        GasPixels pixels = column_of(survey, worker, sample, error);
        const SurveyColumn column = {shelf_get(&survey->sums, sample, worker->sums, error),
                                     worker->pool,
                                     survey->smoothness,
                                     survey->summed[sample],
                                     freedom,
                                     gas->logs + sample * gas->step * GAS_LEVELS};
        if (error->status)
            return false;
        list_pixels(survey, sample, PIXEL_VALID, PIXEL_VALID, &pixels);
        summary->noise = survey_filter(&worker->scratch, &column, &pixels, &survey->maps, sample * lines);
    }
    summary->failed = isnan(summary->noise);
    for (uint8_t *flags = flags_of(survey, sample), *end = flags + lines; flags < end; flags++)
        *flags = (uint8_t)((*flags & PIXEL_VALID) && !summary->failed ? *flags | PIXEL_SCORED
                                                                      : *flags & ~PIXEL_SCORED);
    return true;
}

static bool score_run(void *user, int thread, int64_t run, Error *error)
{
    const Survey *survey = user;
    const SurveyWorker *worker = &survey->workers[thread];
    const int64_t samples = survey->window.samples, width = min64(2 * survey->reach + 1, samples);
    int64_t first = 0, end = 0, freedom = 0; // of the pool
    for (int64_t sample = run * RUN_COLUMNS; sample < min64(samples, (run + 1) * RUN_COLUMNS); sample++) {
        const int64_t wanted = max64(0, min64(sample - survey->reach, samples - width));
        if (!memchr(survey->changed + wanted, true, (size_t)width))
            continue;
        if (end <= wanted) {
            memset(worker->pool, 0, (size_t)survey_triangle(survey->bands) * sizeof *worker->pool);
            first = end = wanted;
            freedom = 0;
        }
        while (!error->status && first < wanted)
            change_pool(survey, worker, first++, -1, &freedom, error);
        while (!error->status && end < wanted + width)
            change_pool(survey, worker, end++, 1, &freedom, error);
        if (error->status || !go_on(survey, thread, sample, error) ||
            !score_column(survey, worker, sample, freedom, error))
            return false;
    }
    return true;
}

static bool find_significance(void *user, int thread, int64_t filter, Error *error)
{
    (void)thread;
    (void)error;
    survey_find_significance(user, (int)filter);
    return true;
}

static bool report(const Survey *survey, Error *error)
{
    const GasJob *job = survey->job;
    const SumsHeader *header = &job->input->header;
    int64_t first = 0;
    while (first < header->groups - 1 && !job->plume->groups[first].failed)
        first++;
    Error failure = {0};
    error_set(&failure, STATUS_FILE,
              "has %" PRId64
              " valid pixels, and a survey needs %d that vary in each column, and %d for each of the %" PRId64
              " bands among its neighbours; choose more ⟦--lines⟧ or fewer ⟦--wavelengths⟧",
              survey->summed[first], LEAST_COLUMN_PIXELS, GAS_LEAST_PIXELS_PER_BAND, survey->bands);
    estimate_locate(header, header->ids[first], &failure);
    return plume_report(job->context, header, job->plume->groups, &survey->counts, &failure, error);
}

bool survey_search(Survey *survey, Error *error)
{
    const int64_t samples = survey->window.samples;
    survey->span = span_part(WHOLE_PROGRESS, 1, 1, SURVEY_ROUNDS + 2);
    if (!parallel_for(survey->threads, samples, sum_column, survey, error))
        return false;
    survey->reach = choose_reach(survey);
    for (int repeat = 0; repeat < SURVEY_ROUNDS; repeat++) {
        survey->span = span_part(WHOLE_PROGRESS, 2 + repeat, 1, SURVEY_ROUNDS + 2);
        if (repeat && !parallel_for(survey->threads, samples, update_column, survey, error))
            return false;
        if (!parallel_for(survey->threads, divide_up(samples, RUN_COLUMNS), score_run, survey, error))
            return false;
        if (!parallel_for(survey->threads, SURVEY_FILTERS, find_significance, &survey->maps, error))
            return false;
        survey_outline(&survey->maps);
    }
    return report(survey, error);
}
