// Every pass needs all the columns' scores before the next can start. So the cube is read once, onto a shelf
// where each column lies in one piece, and the passes take it from there.
#include "engine/plume/survey.h"

#include "analysis/survey_filter.h"
#include "base/blas_room.h"
#include "base/parallel.h"
#include "engine/input/fill.h"
#include "engine/pass/live_bands.h"
#include "engine/plume/elements.h"
#include "engine/plume/shelf.h"
#include "engine/plume/warnings.h"
#include "engine/results/estimate.h"
#include "stream/strip_plan.h"

#include <inttypes.h>
#include <string.h>

#define SURVEY_BUDGET (512 * MIB)
#define SLAB_BYTES (24 * MIB)
#define METHANE 16.04 // g/mol

enum { PASSES = 3, MAPS = 3, WRITTEN_LINES = 32 };
enum { LEAST_REACH = 8, POOLED_PIXELS_PER_BAND = 24, LEAST_COLUMN_PIXELS = 16 };
// A pool slides over so many columns, whichever thread has them, so that its rounding is always the same.
enum { RUN_COLUMNS = 32 };

typedef struct {
    SurveyBench bench;
    void *values;        // of a column
    double *sums, *pool; // likewise, and a triangle
    uint32_t *numbers;
} SurveyWorker;

typedef struct {
    GasJob *job;
    Arena arena;
    Window window;
    int64_t bands, pixel_bytes, sums_bytes;

    int threads;
    PlanRequest reading;
    int64_t reading_bytes, slab_lines, shelf_room;
    SurveyWorker *workers;
    Strip slab; // some whole lines, on their way to the shelf
    PixelCounts counts;
    Shelf values, sums;

    SurveyMaps maps;
    int64_t *summed; // for each column, the pixels in its sums
    bool *dead;      // columns x bands
    double *smoothness;
    int64_t reach;
    bool *changed; // for each column, whether its sums have since it was last scored
    ProgressSpan span;
} Survey;

static int64_t worker_bytes(const Survey *survey)
{
    return survey_bench_bytes(survey->bands) + 2 * survey->sums_bytes + 2 * MIB + // and the buffers of BLAS
           survey->window.lines * (survey->pixel_bytes + (int64_t)(sizeof(uint32_t) + sizeof(bool)));
}

static PlanRequest reading_of(Survey *survey, Strip *strip, Window window)
{
    return strip_plan_reading(&survey->reading, strip, window, survey->reading_bytes);
}

// What is left of the budget after the maps, one thread and the least reading goes to more threads, to longer
// reads and to the shelves, in that order.
static bool plan(Survey *survey, Error *error)
{
    const GasJob *job = survey->job;
    const Cube *cube = &job->input->source->cube;
    const Window window = survey->window = job->input->selection.bounds;
    const int64_t bands = survey->bands = job->input->header.bands, pixels = window.lines * window.samples;
    survey->pixel_bytes = bands * type_bytes(cube->type);
    survey->sums_bytes = (bands + survey_triangle(bands)) * (int64_t)sizeof(double);
    survey->slab = strip_of(bands, cube->type);
    PlanRequest *request = &survey->reading;
    *request = (PlanRequest){.selection = job->input->selection};
    request->selection.layers.scoring = true;
    devices_give_budgets(&job->context->devices, request);

    const PlanRequest reading = reading_of(survey, &survey->slab, window);
    const int64_t least_reading = plan_least(&reading, &reading_only).host;
    const int64_t line_bytes = strip_bytes(&survey->slab, window.samples);
    const int64_t column_bytes = (int64_t)(sizeof(GasSummary) + sizeof(float[MAPS][WRITTEN_LINES])) + bands +
                                 (job->gas.step * (GAS_LEVELS + 1) + 1) * (int64_t)sizeof(double);
    const int64_t least = job->sink->bytes + locator_bytes(&job->plume->locator) + survey_maps_bytes(pixels) +
                          window.samples * column_bytes + survey->sums_bytes + worker_bytes(survey) +
                          least_reading + line_bytes;
    int64_t budget =
        request->budget.host ? request->budget.host : max64(SURVEY_BUDGET, least + SURVEY_BUDGET / 4);
    if (budget < least)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: ⟦--memory⟧ is too little for the survey's maps; the minimum is %" PRId64 "M",
                    cube->path, divide_up(least, MIB));
    budget = min64(budget, request->available.host);
    if (budget < least || pixels > UINT32_MAX)
        return FAIL(error, STATUS_MEMORY,
                    "%s: there is no room for the survey's maps, which take %" PRId64
                    "M; choose fewer ⟦--lines⟧",
                    cube->path, divide_up(least, MIB));
    int64_t spare = budget - least;
    survey->threads =
        (int)min64(min64(request->threads, window.samples), 1 + spare / 2 / worker_bytes(survey));
    spare -= (survey->threads - 1) * worker_bytes(survey);
    survey->reading_bytes = least_reading + spare / 16;
    // A compressed chunk is decoded for each slab that it reaches into, and a stream from its start.
    const int64_t wanted =
        cube->sequential ? window.lines : round_up(divide_up(SLAB_BYTES, line_bytes), cube->chunk_lines);
    survey->slab_lines = min64(min64(window.lines, wanted), 1 + spare / 2 / line_bytes);
    spare -= spare / 16 + (survey->slab_lines - 1) * line_bytes;
    survey->shelf_room = min64(spare, pixels * survey->pixel_bytes + window.samples * survey->sums_bytes);
    job->context->facts.host_bytes = budget - spare + survey->shelf_room;
    return counts_init(&survey->counts, bands, &survey->arena, error);
}

static bool settle_bands(Survey *survey, Error *error)
{
    GasJob *job = survey->job;
    if (!gas_job_prepare(job, error) || !plan(survey, error))
        return false;
    Pass pass = {reading_of(survey, &survey->slab, survey->window), .window = survey->window};
    if (!plan_make(&pass.request, &reading_only, &pass.plan, error) ||
        !live_bands_find(job->context, pass, false, &survey->counts, error) ||
        !gas_job_drop_dead_bands(job, &survey->counts, error))
        return false;
    if (job->input->header.bands < survey->bands && !(gas_job_prepare(job, error) && plan(survey, error)))
        return false;
    memset(survey->counts.live, true, (size_t)survey->bands);
    return true;
}

static bool allocate(Survey *survey, Error *error)
{
    const GasJob *job = survey->job;
    const Window window = survey->window;
    const int64_t bands = survey->bands;
    Arena *arena = &survey->arena;
    job->plume->groups = arena_alloc(&job->plume->arena, window.samples, sizeof(GasSummary), error);
    survey->summed = arena_alloc(arena, window.samples, sizeof *survey->summed, error);
    survey->changed = arena_alloc(arena, window.samples, sizeof *survey->changed, error);
    survey->dead = arena_alloc(arena, window.samples * bands, sizeof *survey->dead, error);
    survey->smoothness = arena_alloc(arena, survey_triangle(bands), sizeof(double), error);
    survey->workers = arena_alloc(arena, survey->threads, sizeof *survey->workers, error);
    for (int i = 0; !error->status && i < survey->threads; i++) {
        SurveyWorker *worker = &survey->workers[i];
        worker->values = arena_alloc(arena, window.lines, (size_t)survey->pixel_bytes, error);
        worker->sums = arena_alloc(arena, survey->sums_bytes, 1, error);
        worker->pool = arena_alloc(arena, survey_triangle(bands), sizeof(double), error);
        worker->numbers = arena_alloc(arena, window.lines, sizeof *worker->numbers, error);
        survey_bench_open(&worker->bench, bands, arena, error);
    }
    if (error->status || !survey_maps_open(&survey->maps, window.lines, window.samples, arena, error) ||
        !strip_allocate(&survey->slab, survey->slab_lines * window.samples, arena, error))
        return false;
    survey_smoothness(job->input->header.wavelengths, bands, survey->smoothness);
    // The sums are read most often, so they have the first claim on memory.
    const char *beside = job->sink->beside;
    if (!shelf_open(&survey->sums, window.samples, survey->sums_bytes, survey->shelf_room, beside, arena,
                    error) ||
        !shelf_open(&survey->values, window.samples, window.lines * survey->pixel_bytes,
                    survey->shelf_room - survey->sums.held * survey->sums_bytes, beside, arena, error))
        return false;
    devices_close_backend(&job->context->devices);
    job->context->facts.device = "cpu";
    log_say(&job->context->log, LEVEL_DETAIL,
            "plan: cpu, survey, %d threads, %" PRId64 " of %" PRId64 " columns in memory, %" PRId64 "M",
            survey->threads, survey->values.held, window.samples,
            divide_up(job->context->facts.host_bytes, MIB));
    return blas_make_room(survey->threads, error);
}

static bool shelve_column(void *user, int thread, int64_t sample, Error *error)
{
    (void)thread;
    const Survey *survey = user;
    const Window slab = survey->slab.window;
    const int64_t bytes = slab.lines * survey->pixel_bytes;
    return shelf_put(&survey->values, sample, (slab.line - survey->window.line) * survey->pixel_bytes,
                     survey->slab.values + sample * bytes, bytes, error);
}

static bool read_cube(Survey *survey, ProgressSpan span, Error *error)
{
    const Window all = survey->window;
    for (int64_t done = 0; done < all.lines; done += survey->slab_lines) {
        const Window window = {all.line + done, min64(survey->slab_lines, all.lines - done), all.sample,
                               all.samples};
        Pass pass = {reading_of(survey, &survey->slab, window), .window = window,
                     .span = span_part(span, (double)done, (double)window.lines, (double)all.lines)};
        strip_move(&survey->slab, window);
        survey->slab.work.counts = &survey->counts;
        if (!plan_make(&pass.request, &reading_only, &pass.plan, error) ||
            !pass_run(survey->job->context, &pass, error) ||
            !parallel_for(survey->threads, all.samples, shelve_column, survey, error))
            return false;
    }
    int32_t *groups = survey->maps.scratch[0];
    for (int scoring = 0; scoring < 2; scoring++) {
        if (!elements_choose(survey->job->input, scoring, all, groups, error))
            return false;
        for (int64_t i = 0; i < all.lines * all.samples; i++)
            survey->maps.flags[i] |= groups[i] == NOT_CHOSEN ? 0 : scoring ? PIXEL_VALID : PIXEL_ELIGIBLE;
    }
    return fill_check(&survey->job->input->selection, &survey->counts, error);
}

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

// With none listed yet. Its values are NULL on failure.
static GasPixels column_of(const Survey *survey, const SurveyWorker *worker, int64_t sample, Error *error)
{
    GasPixels pixels = survey->job->pixels;
    pixels.values = shelf_get(&survey->values, sample, worker->values, error);
    pixels.numbers = worker->numbers;
    pixels.dead = survey->job->plume->groups[sample].dead ? survey->dead + sample * survey->bands : NULL;
    return pixels;
}

// Adds to the list those whose flags under `mask` are `wanted`.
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
    survey_sum(&worker->bench, &pixels, 1, 0, sums);
    if (pixels.background && survey_sums_look_wild(sums, survey->bands, pixels.background))
        gas_pixels_drop_wild(&pixels);
    if (pixels.count < valid)
        survey_sum(&worker->bench, &pixels, 1, 0, sums);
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
    survey_sum(&worker->bench, &pixels, 1, survey->summed[sample], sums);
    pixels.numbers += lines - leaving;
    pixels.background = leaving;
    survey_sum(&worker->bench, &pixels, -1, survey->summed[sample] + joining, sums);
    survey->summed[sample] += joining - leaving;
    return shelf_put(&survey->sums, sample, 0, sums, survey->sums_bytes, error);
}

// Short columns pool more neighbours.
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
        summary->noise = survey_filter(&worker->bench, &column, &pixels, &survey->maps, sample * lines);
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

static bool search(Survey *survey, Error *error)
{
    const int64_t samples = survey->window.samples;
    survey->span = span_part(WHOLE_PROGRESS, 1, 1, PASSES + 2);
    if (!parallel_for(survey->threads, samples, sum_column, survey, error))
        return false;
    survey->reach = choose_reach(survey);
    for (int pass = 0; pass < PASSES; pass++) {
        survey->span = span_part(WHOLE_PROGRESS, 2 + pass, 1, PASSES + 2);
        if (pass && !parallel_for(survey->threads, samples, update_column, survey, error))
            return false;
        if (!parallel_for(survey->threads, divide_up(samples, RUN_COLUMNS), score_run, survey, error))
            return false;
        if (!parallel_for(survey->threads, SURVEY_FILTERS, find_significance, &survey->maps, error))
            return false;
        survey_outline(&survey->maps);
    }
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

static bool write_maps(Survey *survey, Error *error)
{
    const SurveyMaps *maps = &survey->maps;
    const Window all = survey->window;
    Sink *sink = survey->job->sink;
    float *raster = arena_alloc(&survey->arena, all.samples, sizeof(float[MAPS][WRITTEN_LINES]), error);
    for (int64_t done = 0; !error->status && done < all.lines; done += WRITTEN_LINES) {
        const Window window = {all.line + done, min64(WRITTEN_LINES, all.lines - done), all.sample,
                               all.samples};
        const int64_t plane = window.lines * window.samples;
        for (int64_t sample = 0; sample < all.samples; sample++)
            for (int64_t line = 0; line < window.lines; line++) {
                const int64_t from = sample * all.lines + done + line, to = line * all.samples + sample;
                raster[to] = maps->enhancements[SURVEY_PLAIN][from];
                raster[plane + to] = maps->uncertainties[from];
                raster[2 * plane + to] = maps->flags[from] & PIXEL_SCORED ? (float)maps->labels[from] : NAN;
            }
        sink->write(sink, window, raster, error);
    }
    return !error->status;
}

static bool prepare_list(const GasJob *job, Error *error)
{
    const Settings *settings = job->context->settings;
    const char *path = job->input->source->cube.path;
    PlumeList *list = &job->plume->list;
    Locator *locator = &job->plume->locator;
    list->wind = settings->wind;
    list->molar_mass = settings->molar_mass ? settings->molar_mass : METHANE;
    if (!locator_open(locator, job->input->source, settings, error))
        return false;
    list->located = locator->kind != LOCATED_NOT;
    if (job->request.needs_outlines && !list->located)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: has no place on the Earth for outlines; give its look-up table as "
                    "⟦--glt⟧ or ⟦--ortho⟧, or list the plumes in a .csv file",
                    path);
    if (!list->pixel_size && !locator_pixel_size(locator, &list->pixel_size, error))
        return false;
    return list->pixel_size || !(job->request.needs_masses || list->wind) ||
           FAIL(error, STATUS_OPTIONS,
                "%s: does not say how large its pixels are, which a plume's mass needs; "
                "give ⟦--pixel-size⟧ in metres",
                path);
}

// Where masks have shortened a few columns, the scene's other plumes are still right.
static bool check_masses(const Survey *survey, Error *error)
{
    const GasJob *job = survey->job;
    const PlumeList *list = &job->plume->list;
    const char *path = job->input->source->cube.path;
    int64_t crowded = 0;
    for (int64_t i = 0; i < list->count; i++)
        crowded += list->items[i].crowded;
    if (crowded && survey->window.lines < SURVEY_SHORT_COLUMN)
        return FAIL(error, STATUS_FILE,
                    "%s: a plume takes up so much of its %" PRId64 " lines that its gas would be taken for "
                    "background; survey at least %d ⟦--lines⟧",
                    path, survey->window.lines, SURVEY_SHORT_COLUMN);
    if (crowded)
        log_say(&job->context->log, LEVEL_WARNING,
                "%s: %" PRId64 " of the plumes have no mass, as fill and masks "
                "leave their columns too little background",
                path, crowded);
    return true;
}

static bool run(Survey *survey, Error *error)
{
    static const char *const names[MAPS] = {"enhancement", "uncertainty", "plume"};
    GasJob *job = survey->job;
    Plume *plume = job->plume;
    if (!prepare_list(job, error) || !settle_bands(survey, error) || !allocate(survey, error) ||
        !plume_warn_of_reflectance(&job->context->log, job->input, error))
        return false;
    const RasterLayout layout = {survey->window, MAPS, names, .description = plume->description};
    if (!job->sink->begin(job->sink, &layout, error) ||
        !read_cube(survey, span_part(WHOLE_PROGRESS, 0, 1, PASSES + 2), error))
        return false;
    if (!search(survey, error) || !report(survey, error) ||
        !survey_finish(&survey->maps, &plume->list, &plume->arena, error))
        return false;
    if (!check_masses(survey, error))
        return false;
    for (FoundPlume *found = plume->list.items; found < plume->list.items + plume->list.count; found++) {
        found->line += survey->window.line;
        found->sample += survey->window.sample;
    }
    return locator_place(&plume->locator, survey->maps.labels, survey->window, &plume->list, error) &&
           write_maps(survey, error);
}

bool survey_map(GasJob *job, Error *error)
{
    Survey survey = {.job = job};
    const bool ok = run(&survey, error);
    shelf_close(&survey.values);
    shelf_close(&survey.sums);
    arena_free(&survey.arena);
    return ok;
}
