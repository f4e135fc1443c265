// These are the concentration steps of the minimum covariance determinant, from one start. Each scores the
// pixels, keeps the nearest, and sums those. With one group, later steps score only the pixels that could
// cross the threshold, and exact sums change only by those that did. Once few pixels lie near the threshold,
// they are copied to a shortlist, and the steps read that in place of the cube.
#include "engine/model/trim.h"

#include "core/memory_source.h"
#include "engine/model/footprint.h"
#include "engine/model/model.h"
#include "engine/model/nearest.h"
#include "engine/model/shortlist.h"
#include "engine/pass/pass.h"
#include "io/common/temporary.h"
#include "stream/scoring.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_STEPS = 100, USUAL_STEPS = 10, USUAL_FULL_STEPS = 2 };
enum { SPARSE = 8 }; // With at most one pixel in so many, a pass is all reading, and a copy of them pays.
#define STEP_PROGRESS 0.15 // of what is left, as the number of steps is not known

// A shortlist gets a shorter one of its own once at most one of its pixels in NARROWING is near the
// threshold.
enum { MOST_LEVELS = 3, NARROWING = 3 };

typedef struct {
    NearSearch near;
    Shortlist list;
} ListLevel;

typedef struct {
    const Accumulator *accumulator;
    Context *context;
    Context host; // takes the sparse passes, which are over before a GPU has opened
    Settings host_settings;
    Sums *sums;
    Arena arena;
    Nearest whole;
    ListLevel levels[MOST_LEVELS];
    int depth;          // the levels that are in use
    Nearest *nearest;   // the search of the last of them, or the whole
    int64_t *kept;      // for each group: how many pixels; 0 once it has failed
    PixelCounts counts; // of the sums, for their live bands
    Model model;        // plain RX
    Model earlier;      // of the step before, if there is one group
    int64_t chosen;     // the pixels of `nearest` that the next reading takes, or ALL_PIXELS
    Moments *totals;    // that it adds to
    // With one group: exact sums of the pixels that leave, or else the sums of the kept ones off the
    // shortlist.
    Moments *spare;
} Trim;

#define ALL_PIXELS INT64_MAX

// The work of scoring a cube with that model, into its part of the file of distances.
typedef struct {
    Scoring scoring;
    const NearestPart *part;
} Ranking;

// The settings of the RX detector that ranks the pixels. Its distances do not depend on the scale.
static Settings ranking_settings(const Settings *settings)
{
    return (Settings){.memory = settings->memory,
                      .bands = settings->bands,
                      .scaled = TOGGLE_OFF,
                      .ddof = settings->ddof,
                      .shrinkage = settings->shrinkage};
}

Reserve trim_reserve(const Context *context, const SumsHeader *header)
{
    const Settings settings = ranking_settings(context->settings);
    Context ranking = *context;
    ranking.settings = &settings;
    const Reserve model = model_reserve(&ranking, &model_kinds[MODEL_RX], 0, header,
                                        header->scaled || header_has_scaling(header));
    const int64_t of_one_group = header->groups == 1 ? model.per_group + moments_bytes(header->bands) : 0;
    return (Reserve){model.fixed + nearest_fixed_bytes() + of_one_group,
                     model.per_group + (int64_t)(sizeof(NearestGroup) + sizeof(int64_t))};
}

// Returns ceil((1 - share) count) for the decimal share that was typed, though 0.29 x 100 is just under 29 in
// float64.
static int64_t pixels_to_keep(int64_t count, double share)
{
    return count - (int64_t)(share * (double)count * (1 + 2 * DBL_EPSILON));
}

// The part of a cube that the groups in memory lie in.
static Window window_of(const Sums *sums, Window bounds)
{
    const Layers held = {.column_width = sums->header.column_width,
                         .ids = sums->header.ids + sums->first_group,
                         .groups = sums->held_groups};
    return layers_columns(&held, bounds);
}

static bool run_work(Trim *trim, Pass pass, Work *work, Error *error)
{
    const bool sparse = trim->depth || trim->chosen <= trim->whole.pixels / SPARSE;
    Context *context = sparse ? &trim->host : trim->context, *idle = sparse ? trim->context : &trim->host;
    devices_close_backend(&idle->devices);
    pass.request.works = works_of(work);
    return pass_prepare(context, &pass, error) && pass_run(context, &pass, error);
}

static bool keep_distances(Scoring *scoring, int worker, Window window, const float *scores,
                           const int32_t *groups, Error *error)
{
    (void)worker;
    const NearestPart *part = ((const Ranking *)scoring)->part;
    return temp_cube_write(&part->distances, window, scores, error) &&
           temp_cube_write(&part->chosen, window, groups, error);
}

// One reading of one cube. What it allocates in `arena` is freed after it.
typedef bool TrimReading(Trim *trim, const Input *input, Pass pass, const NearestPart *part, Arena *arena,
                         Error *error);

static bool find_distances(Trim *trim, const Input *input, Pass pass, const NearestPart *part, Arena *arena,
                           Error *error)
{
    const Model *model = &trim->model;
    const Cube *cube = &input->source->cube;
    const Projection *projections = model_projections_for(model, cube, arena, error);
    PixelCounts counts;
    if (!projections || !counts_init(&counts, model->header.bands, arena, error))
        return false;
    memset(counts.live, true, (size_t)counts.bands);
    const Task task = task_project(counts.bands, cube->type, model->shape);
    Ranking ranking = {scoring_of(task, projections, &counts, NULL), part};
    ranking.scoring.emit = keep_distances;
    ranking.scoring.work.outputs = 0;
    pass.request.selection.bands = model->header.source_bands;
    return run_work(trim, pass, &ranking.scoring.work, error);
}

static bool copy_live_bands(const Trim *trim, PixelCounts *counts, Arena *arena, Error *error)
{
    if (!counts_init(counts, trim->counts.bands, arena, error))
        return false;
    memcpy(counts->live, trim->counts.live, (size_t)counts->bands);
    return true;
}

static bool sum_chosen(Trim *trim, const Input *input, Pass pass, const NearestPart *part, Arena *arena,
                       Error *error)
{
    (void)part;
    PixelCounts counts;
    Summing summing = accumulator_summing(trim->accumulator, input, &counts);
    summing.totals = trim->totals;
    return copy_live_bands(trim, &counts, arena, error) && run_work(trim, pass, &summing.work, error);
}

static bool copy_chosen(Trim *trim, const Input *input, Pass pass, const NearestPart *part, Arena *arena,
                        Error *error)
{
    const SumsHeader *header = &trim->sums->header;
    PixelCounts counts;
    const Task task = accumulator_summing(trim->accumulator, input, &counts).work.task;
    ListLevel *next = &trim->levels[trim->depth];
    Copying copying = shortlist_copying(&next->list, &part->distances, task, &counts);
    return copy_live_bands(trim, &counts, arena, error) &&
           shortlist_open(&next->list, &input->source->cube, header->source_bands, header->bands,
                          next->near.nearest.pixels, error) &&
           run_work(trim, pass, &copying.work, error);
}

static Pass pass_over(const Trim *trim, const Input *input, Window window, ProgressSpan span)
{
    const int64_t steps = trim->sums->header.groups == 1 ? USUAL_FULL_STEPS : USUAL_STEPS;
    Pass pass = {accumulator_request(trim->accumulator, input),
                 {steps * trim->whole.pixels, false},
                 window,
                 .span = span};
    pass.request.selection.fill_search = (FillSearch){0};
    pass.request.reserve.fixed -= plan_margin(trim->sums->header.bands);
    if (trim->depth) {
        shortlist_select(&trim->levels[trim->depth - 1].list, &pass.request.selection);
        pass.window = pass.request.selection.bounds;
    }
    return pass;
}

static bool read_cubes(Trim *trim, TrimReading *read, ProgressSpan span, Error *error)
{
    const int64_t cubes = trim->sums->part_count;
    bool ok = true;
    for (int64_t i = 0, first_pixel = 0; ok && i < cubes; i++) {
        Input room;
        Arena arena = {0};
        const Input *input = pool_open(&trim->accumulator->pool, i, &room, error);
        ok = input;
        if (ok) {
            Pass pass = pass_over(trim, input, window_of(trim->sums, trim->sums->parts[i].wanted),
                                  span_part(span, (double)i, 1, (double)cubes));
            const NearestPart part = nearest_part(trim->nearest, first_pixel, pass.window);
            first_pixel += pass.window.lines * pass.window.samples;
            pass.request.selection.groups = trim->chosen == ALL_PIXELS ? NULL : &part.chosen.source;
            ok = read(trim, input, pass, &part, &arena, error);
        }
        arena_free(&arena);
        input_close(&room);
    }
    return ok;
}

// A group with no distances keeps no pixel, so that its plain sums cannot pass for trimmed ones.
static void give_up_group(Trim *trim, int64_t held, FailedGroups *failed)
{
    const Sums *sums = trim->sums;
    Error why = {0};
    error_set(&why, STATUS_FILE,
              "⟦--trim⟧ keeps none of its pixels, as the covariance of the %" PRId64
              " that it had is singular; use ⟦--shrinkage⟧ (such as 1e-6), or fewer ⟦--bands⟧",
              moments_count(&sums->moments[held]));
    estimate_locate(&sums->header, sums->header.ids[sums->first_group + held], &why);
    failed_groups_add(failed, &sums->header, &trim->context->log, &why);
    trim->kept[held] = 0;
    moments_clear(&sums->moments[held]);
}

static bool fit(Trim *trim, ProgressSpan span, Error *error)
{
    const Sums *sums = trim->sums;
    const Settings settings = ranking_settings(trim->context->settings);
    Context silent = *trim->context;
    silent.settings = &settings;
    silent.log = (Log){0};

    model_free(&trim->earlier);
    trim->earlier = trim->model;
    trim->model = (Model){0};
    if (sums->header.groups > 1)
        model_free(&trim->earlier);
    if (!model_fit(&silent, &(Training){.kind = &model_kinds[MODEL_RX]}, sums, span.start, &trim->model,
                   error)) {
        if (error->status == STATUS_FILE)
            error_prefix(error, "⟦--trim⟧ inverts the covariance of all chosen bands");
        return false;
    }
    FailedGroups failed = {0};
    for (int64_t held = 0; held < sums->held_groups; held++)
        if (trim->kept[held] && isnan(trim->model.projections[held].mean[0]))
            give_up_group(trim, held, &failed);
    return true;
}

static bool is_exact(const Trim *trim)
{
    return trim->sums->header.arithmetic == ARITHMETIC_EXACT;
}

// Sums `count` pixels that have been chosen.
static bool sum_into(Trim *trim, Moments *totals, int64_t count, ProgressSpan span, Error *error)
{
    trim->chosen = count;
    trim->totals = totals;
    return read_cubes(trim, sum_chosen, span, error);
}

static void go_to_depth(Trim *trim, int depth)
{
    trim->depth = depth;
    trim->nearest = depth ? &trim->levels[depth - 1].near.nearest : &trim->whole;
}

// Floats get only one level, as each would need sums of the pixels that it leaves out.
static bool wants_shortlist(const Trim *trim, const Doubt *doubt)
{
    if (trim->sums->part_count > 1 || trim->depth == (is_exact(trim) ? MOST_LEVELS : 1))
        return false;
    const SampleType type = trim->accumulator->what.cubes.first->source->cube.type;
    const int64_t pixel_bytes = trim->sums->header.bands * type_bytes(type) + NEAREST_PIXEL_BYTES;
    return doubt->near <= min64(trim->nearest->pixels / (trim->depth ? NARROWING : SPARSE), MAX_SIDE) &&
           doubt->near * pixel_bytes <= temporary_room();
}

static bool start_shortlist(Trim *trim, const Doubt *doubt, ProgressSpan span, Error *error)
{
    moments_clear(trim->spare);
    trim->chosen = doubt->near;
    if (!nearest_split(trim->nearest, doubt, &trim->levels[trim->depth].near, error) ||
        !read_cubes(trim, copy_chosen, span, error))
        return false;
    if (!is_exact(trim) && !(nearest_choose_far(trim->nearest, error) &&
                             sum_into(trim, trim->spare, trim->kept[0], span, error)))
        return false;
    go_to_depth(trim, trim->depth + 1);
    return true;
}

static void close_level(ListLevel *level)
{
    shortlist_close(&level->list);
    nearest_close(&level->near.nearest);
    *level = (ListLevel){0};
}

// Gives up the shortlists that the threshold may have left. `stretch` is NULL if there is no bound.
static bool follow_threshold(Trim *trim, const Stretch *stretch, Error *error)
{
    int sound = 0;
    while (stretch && sound < trim->depth && nearest_follows(&trim->levels[sound].near, *stretch))
        sound++;
    while (trim->depth > sound) {
        go_to_depth(trim, trim->depth - 1);
        if (!nearest_rejoin(trim->nearest, &trim->levels[trim->depth].near, error))
            return false;
        close_level(&trim->levels[trim->depth]);
    }
    return true;
}

// Chooses the pixels to score, after the model of the one group has changed.
static bool choose_doubtful(Trim *trim, ProgressSpan span, Error *error)
{
    Stretch stretch;
    if (!stretch_find(trim->earlier.projections, trim->model.projections, trim->model.header.bands, &stretch))
        return follow_threshold(trim, NULL, error);
    Doubt doubt;
    if (!follow_threshold(trim, &stretch, error) ||
        !nearest_choose_doubtful(trim->nearest, stretch, &doubt, error))
        return false;
    if (wants_shortlist(trim, &doubt) && !start_shortlist(trim, &doubt, (ProgressSpan){span.start, 0}, error))
        return false;
    // Scattered pixels take longer each.
    trim->chosen = 2 * doubt.doubtful < trim->nearest->pixels ? doubt.doubtful : ALL_PIXELS;
    return true;
}

static bool rank(Trim *trim, ProgressSpan span, Moves *moves, Error *error)
{
    trim->chosen = ALL_PIXELS;
    if (trim->earlier.projections && !choose_doubtful(trim, span, error))
        return false;
    for (int64_t held = 0; held < trim->sums->held_groups; held++)
        trim->nearest->searches[held].wanted =
            trim->depth ? trim->levels[trim->depth - 1].near.kept : trim->kept[held];
    return read_cubes(trim, find_distances, span, error) &&
           nearest_select(trim->nearest, trim->chosen == ALL_PIXELS, moves, error);
}

static bool sum_by_standing(Trim *trim, unsigned standings, int64_t count, Moments *totals, ProgressSpan span,
                            Error *error)
{
    return !count ||
           (nearest_choose(trim->nearest, standings, error) && sum_into(trim, totals, count, span, error));
}

static bool update_sums(Trim *trim, Moves moves, ProgressSpan span, Error *error)
{
    Moments *moments = trim->sums->moments;
    if (trim->spare && is_exact(trim)) {
        moments_clear(trim->spare);
        if (!sum_by_standing(trim, PIXEL_LEFT, moves.left, trim->spare, span_part(span, 0, 1, 2), error))
            return false;
        moments_subtract(moments, trim->spare);
        return sum_by_standing(trim, PIXEL_ENTERED, moves.entered, moments, span_part(span, 1, 1, 2), error);
    }
    for (int64_t held = 0; held < trim->sums->held_groups; held++)
        moments_clear(&moments[held]);
    if (trim->depth)
        moments_copy(moments, trim->spare);
    return sum_by_standing(trim, PIXEL_IN, trim->nearest->pixels, moments, span, error);
}

static bool concentrate(Trim *trim, ProgressSpan span, Error *error)
{
    const Log *log = &trim->context->log;
    const char *origin = trim->sums->header.origin;
    int64_t changes = 0;
    for (int step = 1; step <= MOST_STEPS; step++) {
        const ProgressSpan part = span_part(span, 0, STEP_PROGRESS, 1);
        span = span_part(span, STEP_PROGRESS, 1 - STEP_PROGRESS, 1);
        Moves moves;
        if (!fit(trim, part, error) || !rank(trim, span_part(part, 0, 2, 3), &moves, error))
            return false;
        changes = moves.entered + moves.left;
        log_say(log, LEVEL_DETAIL, "%s: step %d of trimming moved %" PRId64 " pixels", origin, step, changes);
        if (!changes)
            return true;
        if (!update_sums(trim, moves, span_part(part, 2, 1, 3), error))
            return false;
    }
    log_say(log, LEVEL_NOTICE,
            "%s: ⟦--trim⟧ stopped after %d steps, of which the last still moved %" PRId64 " pixels", origin,
            MOST_STEPS, changes);
    return true;
}

static bool trim_groups(Trim *trim, ProgressSpan span, Error *error)
{
    Sums *sums = trim->sums;
    trim->kept = arena_alloc(&trim->arena, sums->held_groups, sizeof *trim->kept, error);
    if (sums->header.groups == 1)
        trim->spare = moments_create(1, sums->header.bands, is_exact(trim), &trim->arena, error);
    if (error->status || !sums_total_counts(sums, &trim->counts, &trim->arena, error))
        return false;
    int64_t valid = 0;
    for (int64_t held = 0; held < sums->held_groups; held++) {
        const int64_t count = moments_count(&sums->moments[held]);
        trim->kept[held] = pixels_to_keep(count, trim->context->settings->trim);
        valid += count;
    }
    if (valid && !concentrate(trim, span, error))
        return false;
    sums->trimmed += valid;
    for (int64_t held = 0; held < sums->held_groups; held++)
        sums->trimmed -= moments_count(&sums->moments[held]);
    return true;
}

bool trim_sums(const Accumulator *accumulator, ProgressSpan span, Error *error)
{
    if (!memory_source_refuse(&accumulator->what.cubes.first->source->cube, "⟦--trim⟧", error))
        return false;
    Sums *sums = accumulator->sums;
    sums->header.trim = accumulator->context->settings->trim;
    int64_t pixels = 0;
    for (int64_t i = 0; i < sums->part_count; i++) {
        const Window window = window_of(sums, sums->parts[i].wanted);
        pixels += window.lines * window.samples;
    }
    Context *context = accumulator->context;
    Trim trim = {accumulator, context, *context, *context->settings, sums, .nearest = &trim.whole};
    trim.host_settings.device = (DeviceChoice){.kind = DEVICE_CPU};
    trim.host.devices = devices_of(&trim.host_settings, context->log, context->ranks);
    const bool ok = nearest_open(&trim.whole, pixels, sums->held_groups, &trim.arena, error) &&
                    trim_groups(&trim, span, error);
    devices_close(&trim.host.devices);
    for (int i = 0; i < MOST_LEVELS; i++)
        close_level(&trim.levels[i]);
    nearest_close(&trim.whole);
    model_free(&trim.model);
    model_free(&trim.earlier);
    arena_free(&trim.arena);
    return ok;
}
