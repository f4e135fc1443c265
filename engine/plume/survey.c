// Every round of the search needs all the columns' scores before the next can start. So the cube is read
// once, onto a shelf where each column lies in one piece, and the rounds take it from there.
#include "engine/plume/survey.h"

#include "analysis/survey_plumes.h"
#include "base/blas_room.h"
#include "base/parallel.h"
#include "engine/input/fill.h"
#include "engine/pass/live_bands.h"
#include "engine/plume/elements.h"
#include "engine/plume/survey_search.h"
#include "engine/plume/warnings.h"

#include <inttypes.h>
#include <string.h>

#define SURVEY_BUDGET (512 * MIB)
#define SLAB_BYTES (24 * MIB)
#define METHANE 16.04 // g/mol

enum { MAPS = 3, WRITTEN_LINES = 32 };

static int64_t worker_bytes(const Survey *survey)
{
    return survey_scratch_bytes(survey->bands) + 2 * survey->sums_bytes + 2 * MIB + // and the buffers of BLAS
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
        survey_scratch_open(&worker->scratch, bands, arena, error);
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
        !read_cube(survey, span_part(WHOLE_PROGRESS, 0, 1, SURVEY_ROUNDS + 2), error))
        return false;
    if (!survey_search(survey, error) || !survey_finish(&survey->maps, &plume->list, &plume->arena, error))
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
