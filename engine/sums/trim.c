// These are the concentration steps of the minimum covariance determinant, from one start. Each reads the
// cubes twice: for the distances of all pixels, and for the sums of the nearest.
#include "engine/sums/trim.h"

#include "engine/memory.h"
#include "engine/pass/pass.h"
#include "engine/sums/nearest.h"

#include <float.h>
#include <inttypes.h>

enum { MOST_STEPS = 100, USUAL_STEPS = 10 };
#define STEP_PROGRESS 0.15 // of what is left, as the number of steps is not known

struct Trim {
    Context *context;
    Sums *sums;
    TrimmedCubes cubes;
    Arena arena;
    Nearest nearest;
    int64_t *kept;      // for each group: how many pixels; 0 once it has failed
    PixelCounts counts; // of the sums, for their live bands
    Model model;        // plain RX
    bool summing;       // the reading under way is for the sums, and not for the distances
    int64_t next_pixel; // where the next cube starts in the file
};

// ceil((1 - share) count), for the decimal share that was typed: 0.29 x 100 is just under 29 in float64.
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

static void ask_for_distances(const Trim *trim, Pass *pass, Arena *arena, Error *error)
{
    const Model *model = &trim->model;
    PlanRequest *request = &pass->request;
    request->task = task_project(model->header.bands, request->task.type, model->rows, model->score);
    request->selection.bands = model->header.source_bands;
    request->reserve = memory_beside_projection(request->reserve, trim->sums->header.bands);
    pass->projections = model_projections_for(model, &request->selection.source->cube, arena, error);
}

bool trim_read(Trim *trim, Pass plain, ProgressSpan span, Error *error)
{
    PlanRequest request = plain.request;
    const Sums *sums = trim->sums;
    const Window window = window_of(sums, request.selection.bounds);
    const NearestPart part = nearest_part(&trim->nearest, trim->next_pixel, window);
    trim->next_pixel += window.lines * window.samples;
    request.noise = NOISE_NONE;
    request.selection.fill_search = (FillSearch){0};
    request.selection.ranking = &part.ranking;
    request.selection.takes_nearest = trim->summing;

    Arena arena = {0};
    PixelCounts counts;
    Pass pass = {.request = request,
                 .left.pixels = USUAL_STEPS * trim->nearest.pixels,
                 .window = window,
                 .span = span,
                 .counts = &counts,
                 .totals = trim->summing ? sums->moments : NULL,
                 .stored = plain.stored};
    if (!trim->summing)
        ask_for_distances(trim, &pass, &arena, error);
    bool ok = !error->status && counts_init(&counts, pass.request.task.bands, &arena, error);
    for (int64_t band = 0; ok && band < counts.bands; band++)
        counts.live[band] = !trim->summing || trim->counts.live[band];
    ok = ok && pass_prepare(trim->context, &pass, error) && pass_run(trim->context, &pass, error);
    arena_free(&arena);
    return ok;
}

static bool read_cubes(Trim *trim, bool summing, ProgressSpan span, Error *error)
{
    trim->summing = summing;
    trim->next_pixel = 0;
    for (int64_t held = 0; summing && held < trim->sums->held_groups; held++)
        moments_clear(&trim->sums->moments[held]);
    return trim->cubes.read(trim->cubes.user, trim, span, error);
}

// A group with no distances keeps no pixel, so that its plain sums cannot pass for trimmed ones.
static void give_up_group(Trim *trim, int64_t held, FailedGroups *failed)
{
    const Sums *sums = trim->sums;
    Error why = {0};
    error_set(&why, STATUS_FILE,
              "--trim keeps none of its pixels, as the covariance of the %" PRId64
              " that it had is singular; use --shrinkage (such as 1e-6), or fewer --bands",
              moments_count(&sums->moments[held]));
    estimate_locate(&sums->header, sums->header.ids[sums->first_group + held], &why);
    failed_groups_add(failed, &sums->header, &trim->context->log, &why);
    trim->kept[held] = 0;
    moments_clear(&sums->moments[held]);
}

static bool fit(Trim *trim, ProgressSpan span, Error *error)
{
    const Sums *sums = trim->sums;
    const Settings settings = model_settings_for_trim(trim->context->settings);
    Context silent = *trim->context;
    silent.settings = &settings;
    silent.log = (Log){0};
    const ModelRecipe recipe = {MODEL_DETECTOR, .threads = memory_fitting_threads(&silent, &sums->header)};
    model_free(&trim->model);
    if (!model_fit(&silent, &recipe, sums, span, &trim->model, error)) {
        if (error->status == STATUS_FILE)
            error_prefix(error, "--trim inverts the covariance of all chosen bands");
        return false;
    }
    FailedGroups failed = {0};
    for (int64_t held = 0; held < sums->held_groups; held++) {
        if (trim->kept[held] && isnan(trim->model.projections[held].mean[0]))
            give_up_group(trim, held, &failed);
        trim->nearest.searches[held].wanted = trim->kept[held];
    }
    return true;
}

static bool concentrate(Trim *trim, ProgressSpan span, Error *error)
{
    const Log *log = &trim->context->log;
    const char *origin = trim->sums->header.origin;
    int64_t changes = 0;
    for (int step = 1; step <= MOST_STEPS; step++) {
        const ProgressSpan part = span_part(span, 0, STEP_PROGRESS, 1);
        span = span_part(span, STEP_PROGRESS, 1 - STEP_PROGRESS, 1);
        if (!fit(trim, part, error) || !read_cubes(trim, false, span_part(part, 0, 2, 3), error))
            return false;
        if (!nearest_select(&trim->nearest, &changes, error))
            return false;
        log_say(log, LEVEL_DETAIL, "%s: step %d of trimming moved %" PRId64 " pixels", origin, step, changes);
        if (!changes)
            return true;
        if (!read_cubes(trim, true, span_part(part, 2, 1, 3), error))
            return false;
    }
    log_say(log, LEVEL_NOTICE,
            "%s: --trim stopped after %d steps, of which the last still moved %" PRId64 " pixels", origin,
            MOST_STEPS, changes);
    return true;
}

static bool trim_groups(Trim *trim, ProgressSpan span, Error *error)
{
    Sums *sums = trim->sums;
    trim->kept = arena_alloc(&trim->arena, sums->held_groups, sizeof *trim->kept, error);
    if (!trim->kept || !sums_total_counts(sums, &trim->counts, &trim->arena, error))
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

bool trim_sums(Context *context, Sums *sums, TrimmedCubes cubes, ProgressSpan span, Error *error)
{
    int64_t pixels = 0;
    for (int64_t i = 0; i < sums->part_count; i++) {
        const Window window = window_of(sums, sums->parts[i].wanted);
        pixels += window.lines * window.samples;
    }
    Trim trim = {.context = context, .sums = sums, .cubes = cubes};
    const bool ok =
        nearest_open(&trim.nearest, sums->header.origin, pixels, sums->held_groups, &trim.arena, error) &&
        trim_groups(&trim, span, error);
    nearest_close(&trim.nearest);
    model_free(&trim.model);
    arena_free(&trim.arena);
    return ok;
}
