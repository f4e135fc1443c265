#include "engine/plume/groups.h"

#include "base/blas_room.h"
#include "base/parallel.h"
#include "engine/input/fill.h"
#include "engine/pass/strips.h"
#include "engine/plume/elements.h"
#include "engine/plume/warnings.h"
#include "engine/results/estimate.h"
#include "engine/turn.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum { MOST_MAPS = 4 };
// A plume can take up much of a short group, so one that is widened gets far more pixels than the least.
enum { WIDENED_PIXELS_PER_BAND = 24 };

typedef struct {
    GasJob *job;
    Input *input; // the job's
    Arena arena;
    GasFilter filter;
    const char *names[MOST_MAPS];
    int64_t map_count;

    Strips strips;
    PixelCounts counts;
    atomic_bool cancelled;
    pthread_mutex_t lock; // guards the next two
    int64_t first_failed; // the first group that has no result
    Error first_failure;  // the reason that it has none

    // These are for the strip that is in memory.
    int64_t first_group;
    uint32_t *numbers;    // of its pixels, group by group, with each group's background first
    int64_t *starts;      // in `numbers`, of each group's background and of its other pixels
    float *maps, *raster; // by the pixels' numbers, and in BSQ order
    bool unscreened;      // its invalid pixels are listed too
    ProgressSpan span;
} PlumeRun;

static void choose_filter(PlumeRun *run)
{
    const GasInputs *gas = &run->job->gas;
    const Settings *settings = run->job->context->settings;
    run->filter = (GasFilter){.kind = settings->filter,
                              .iterations = settings->iterations,
                              .albedo = settings->albedo,
                              .shrinkage = settings->shrinkage,
                              .chooses_shrinkage = settings->shrinkage == SHRINKAGE_AUTO,
                              .allows_thin = !settings->columns_by_default,
                              .absorption = gas->absorption,
                              .noise = gas->noise,
                              .rounding = run->input->source->cube.type == TYPE_FLOAT32 ? 0x1p-24 : 0};
    run->map_count = 0;
    run->names[run->map_count++] = "enhancement";
    if (settings->albedo)
        run->names[run->map_count++] = "albedo";
    if (gas->noise) {
        run->names[run->map_count++] = "uncertainty";
        run->names[run->map_count++] = "sensitivity";
    }
}

static StripRequest strip_request(const PlumeRun *run, PlanRequest request)
{
    const SumsHeader *header = &run->input->header;
    const Window window = request.selection.bounds;
    const Layers *layers = &request.selection.layers;
    const int64_t summary_bytes = (int64_t)(sizeof(GasSummary) + 3 * sizeof(int64_t));
    request.reserve.fixed =
        run->job->sink->bytes + header->groups * summary_bytes + layers_bytes(layers, window.samples);
    // Classes are planned as one group, whose pixels the threads share between them.
    if (!layers->column_width)
        request.reserve.fixed +=
            (min64(request.threads, header->groups) - 1) * gas_filter_bytes(header->bands, 0);
    return (StripRequest){
        request, strip_of(header->bands, run->job->pixels.type), window,
        .thread_bytes = gas_filter_bytes(header->bands, window.lines * strip_group_samples(layers, window)),
        .pixel_bytes =
            (int64_t)(sizeof(uint32_t) + sizeof(bool)) + 2 * run->map_count * (int64_t)sizeof(float)};
}

static bool plan_strips(PlumeRun *run, Error *error)
{
    const Input *input = run->input;
    const SumsHeader *header = &input->header;
    PlanRequest request = {.selection = input->selection};
    request.selection.layers.scoring = true;
    devices_give_budgets(&run->job->context->devices, &request);
    const StripRequest wanted = strip_request(run, request);
    StripPlan plan;
    const bool fits = strip_plan_make(&wanted, &plan);
    run->strips = strips_of(run->job->context, &wanted, &plan);
    if (fits)
        return true;
    const char *what = header->column_width ? "one group of columns"
                                            : "all its pixels at once, which one group or classes need";
    const int64_t least = divide_up(run->strips.plan.host_bytes, MIB);
    if (request.budget.host && request.budget.host < run->strips.plan.host_bytes)
        return FAIL(error, STATUS_OPTIONS, "%s: ⟦--memory⟧ is too little for %s; the minimum is %" PRId64 "M",
                    header->origin, what, least);
    return FAIL(error, STATUS_MEMORY,
                "%s: there is no room for %s, which takes %" PRId64 "M; choose fewer ⟦--lines⟧",
                header->origin, what, least);
}

// Reads the gas's files for the input's bands, and plans the work.
static bool prepare(PlumeRun *run, Error *error)
{
    if (!gas_job_prepare(run->job, error))
        return false;
    choose_filter(run);
    return counts_init(&run->counts, run->input->header.bands, &run->arena, error) && plan_strips(run, error);
}

// Joins columns that are too short for a filter each. The width is raised until the last group has at least
// half of the columns that it should.
static bool widen_short_columns(PlumeRun *run, Error *error)
{
    const Window bounds = run->input->selection.bounds;
    const SumsHeader *header = &run->input->header;
    if (!run->job->context->settings->columns_by_default || !header->column_width ||
        bounds.lines >= GAS_LEAST_PIXELS_PER_BAND * header->bands)
        return true;
    const int64_t wanted =
        min64(divide_up(WIDENED_PIXELS_PER_BAND * header->bands, bounds.lines), bounds.samples);
    int64_t width = wanted;
    while (bounds.samples % width && 2 * (bounds.samples % width) < wanted)
        width++;
    log_say(&run->job->context->log, LEVEL_NOTICE,
            "%s: %" PRId64 " lines are too few for %" PRId64 " bands, so each filter is of %" PRId64
            " columns",
            header->origin, bounds.lines, header->bands, width);
    return input_use_columns(run->input, width, error);
}

// Drops the dead bands and widens short columns, and then plans the work again.
static bool settle_groups(PlumeRun *run, Error *error)
{
    const SumsHeader *header = &run->input->header;
    if (!strips_find_live_bands(&run->strips, false, &run->counts, error))
        return false;
    const int64_t bands = header->bands, width = header->column_width;
    if (!gas_job_drop_dead_bands(run->job, &run->counts, error) || !widen_short_columns(run, error))
        return false;
    const int64_t live = header->bands;
    if ((live < bands || header->column_width != width) && !prepare(run, error))
        return false;
    memset(run->counts.live, true, (size_t)live);
    return true;
}

static bool allocate(PlumeRun *run, Error *error)
{
    const int64_t groups = run->input->header.groups,
                  pixels = run->strips.plan.samples * run->strips.request.window.lines;
    Arena *arena = &run->arena;
    run->numbers = arena_alloc(arena, pixels, sizeof *run->numbers, error);
    run->starts = arena_alloc(arena, 2 * groups + 2, sizeof *run->starts, error);
    run->maps = arena_alloc(arena, run->map_count * pixels, sizeof(float), error);
    run->raster = arena_alloc(arena, run->map_count * pixels, sizeof(float), error);
    run->job->plume->groups = arena_alloc(&run->job->plume->arena, groups, sizeof(GasSummary), error);
    if (error->status || !strips_open(&run->strips, filter_names[run->filter.kind], error))
        return false;
    run->job->pixels.values = run->strips.strip.values;
    return blas_make_room(run->strips.plan.threads, error);
}

// Replaces each pixel's group with its rank in the order of the work: twice the group, and one more if
// --stats-exclude keeps it out of the background.
static bool rank_pixels(const PlumeRun *run, Error *error)
{
    const Window window = run->strips.strip.window;
    const int64_t width = run->input->header.column_width;
    Arena arena = {0};
    int32_t *background = arena_alloc(&arena, window.samples, sizeof *background, error);
    if (!background)
        return false;
    LayerReaders *readers = NULL;
    if (layers_have(&run->input->selection.layers, LAYER_STATS_EXCLUDE))
        readers = layers_open(&run->input->selection.layers, window.samples, error);
    for (int64_t line = 0; !error->status && line < window.lines; line++) {
        if (readers)
            layers_read(readers, (Window){window.line + line, 1, window.sample, window.samples}, background,
                        error);
        for (int64_t sample = 0; sample < window.samples; sample++) {
            int32_t *group = &run->strips.strip.groups[sample * window.lines + line];
            if (*group != NOT_CHOSEN)
                *group =
                    2 * (width ? (int32_t)(sample / width) : *group) + (background[sample] == NOT_CHOSEN);
        }
    }
    layers_close(readers);
    arena_free(&arena);
    return !error->status;
}

// A counting sort, which leaves starts[rank] at the first pixel of that rank.
static void sort_pixels(const PlumeRun *run, int64_t groups)
{
    const int32_t *ranks = run->strips.strip.groups;
    const int64_t pixels = run->strips.strip.window.lines * run->strips.strip.window.samples;
    memset(run->starts, 0, (size_t)(2 * groups + 2) * sizeof *run->starts);
    for (int64_t i = 0; i < pixels; i++)
        if (ranks[i] != NOT_CHOSEN)
            run->starts[ranks[i] + 2]++;
    for (int64_t rank = 0; rank < 2 * groups; rank++)
        run->starts[rank + 2] += run->starts[rank + 1];
    for (int64_t i = 0; i < pixels; i++)
        if (ranks[i] != NOT_CHOSEN)
            run->numbers[run->starts[ranks[i] + 1]++] = (uint32_t)i;
}

static GasMaps maps_of_strip(const PlumeRun *run)
{
    const int64_t pixels = run->strips.strip.window.lines * run->strips.strip.window.samples;
    float *next = run->maps + pixels;
    GasMaps maps = {.enhancement = run->maps};
    if (run->filter.albedo) {
        maps.albedo = next;
        next += pixels;
    }
    if (run->filter.noise) {
        maps.uncertainty = next;
        maps.sensitivity = next + pixels;
    }
    return maps;
}

static void note_failure(PlumeRun *run, int64_t group, const Error *failure)
{
    pthread_mutex_lock(&run->lock);
    if (!run->first_failure.status || group < run->first_failed) {
        run->first_failed = group;
        run->first_failure = *failure;
        estimate_locate(&run->input->header, run->input->header.ids[group], &run->first_failure);
    }
    pthread_mutex_unlock(&run->lock);
}

static bool ask_client(void *user, Error *error)
{
    PlumeRun *run = user;
    run->cancelled = !context_go_on(run->job->context, run->span.start, error);
    return !run->cancelled;
}

// Only the caller's thread may ask the client, and the others follow its answer.
static bool follow_caller(void *user, Error *error)
{
    const PlumeRun *run = user;
    return !run->cancelled || FAIL(error, STATUS_CANCELLED, "stopped before the end");
}

static bool filter_group(void *user, int thread, int64_t index, Error *error)
{
    PlumeRun *run = user;
    GasFilter filter = run->filter;
    filter.go_on = thread == 0 ? ask_client : follow_caller;
    filter.user = run;
    if (!filter.go_on(run, error))
        return false;
    const int64_t *starts = run->starts + 2 * index, group = run->first_group + index;
    filter.absorption += group * run->job->gas.step;
    GasPixels pixels = run->job->pixels;
    pixels.numbers = run->numbers + starts[0];
    pixels.background = starts[1] - starts[0];
    pixels.count = starts[2] - starts[0];
    // The pixels of a class may lie in any columns of a map, and still be of one element.
    const int64_t lines =
        run->input->header.grouping == GROUPING_CLASSES ? 0 : run->strips.strip.window.lines;
    bool dead[MAX_BANDS];
    if ((run->unscreened || pixels.logarithm) &&
        !elements_screen(&run->input->selection, lines, &pixels, dead, error))
        return false;
    const GasMaps maps = maps_of_strip(run);
    Error failure = {0};
    const bool mapped = gas_filter_run(&filter, &pixels, &maps, &run->job->plume->groups[group], &failure);
    run->job->plume->groups[group].dead = elements_count_dead(&pixels);
    if (mapped)
        return true;
    if (outcome_of(&failure) == OUTCOME_RUN_FAILED)
        return FAIL(error, failure.status, "%s", failure.text);
    note_failure(run, group, &failure);
    return true;
}

static bool write_strip(const PlumeRun *run, Error *error)
{
    const Window window = run->strips.strip.window;
    const int64_t pixels = window.lines * window.samples;
    for (int64_t map = 0; map < run->map_count; map++)
        for (int64_t line = 0; line < window.lines; line++)
            for (int64_t sample = 0; sample < window.samples; sample++)
                run->raster[map * pixels + line * window.samples + sample] =
                    run->maps[map * pixels + sample * window.lines + line];
    return run->job->sink->write(run->job->sink, window, run->raster, error);
}

static bool map_strip(PlumeRun *run, Turn turn, Error *error)
{
    if (!strips_fill_next(&run->strips, &run->counts, span_part(turn.span, 0, 1, 2), error))
        return false;
    const Window window = run->strips.strip.window;
    // Only a pixel that is invalid in some of its bands can be that of a dead element.
    for (int64_t band = 0; band < run->counts.bands; band++)
        run->unscreened |= run->counts.invalid[band] > 0;
    if (run->unscreened && !elements_choose(run->input, true, window, run->strips.strip.groups, error))
        return false;
    if (!rank_pixels(run, error))
        return false;
    sort_pixels(run, turn.count);
    for (int64_t i = 0; i < run->map_count * window.lines * window.samples; i++)
        run->maps[i] = NAN;
    run->first_group = turn.first;
    run->span = span_part(turn.span, 1, 1, 2);
    return parallel_for(run->strips.plan.threads, turn.count, filter_group, run, error) &&
           write_strip(run, error);
}

static bool map_cube(PlumeRun *run, Error *error)
{
    Context *context = run->job->context;
    const SumsHeader *header = &run->input->header;
    if (!prepare(run, error) || !settle_groups(run, error) || !allocate(run, error))
        return false;
    if (!plume_warn_of_reflectance(&context->log, run->input, error))
        return false;
    const RasterLayout layout = {.window = run->strips.request.window,
                                 .bands = run->map_count,
                                 .band_names = run->names,
                                 .description = run->job->plume->description};
    if (!run->job->sink->begin(run->job->sink, &layout, error))
        return false;
    for (Turn turn = {0}; turn_next(&turn, run->strips.plan.groups, header->groups, WHOLE_PROGRESS);)
        if (!map_strip(run, turn, error))
            return false;
    return fill_check(&run->input->selection, &run->counts, error) &&
           plume_report(context, header, run->job->plume->groups, &run->counts, &run->first_failure, error);
}

bool groups_map(GasJob *job, Error *error)
{
    PlumeRun run = {job, job->input, .lock = PTHREAD_MUTEX_INITIALIZER};
    const bool ok = map_cube(&run, error);
    strips_close(&run.strips);
    arena_free(&run.arena);
    return ok;
}
