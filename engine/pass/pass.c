#include "engine/pass/pass.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

// `reached` is called after a count of blocks, not at a time, so that rounding repeats.
enum { BLOCKS_PER_REPORT = 8 }; // for each worker

typedef struct {
    Context *context;
    Pass *pass;
    bool movable;
    bool moving, cancelled; // why the stream was paused
    // What the back ends add to: the totals, or else moments of the cube's stored values that are folded into
    // those.
    Moments *moments, *noise_moments;
} PassState;

bool pass_prepare(Context *context, Pass *pass, Error *error)
{
    pass->backend = devices_prepare(&context->devices, &pass->request, pass->left, &pass->plan, error);
    if (!pass->backend)
        return false;
    context->facts.device = pass->backend->name;
    context->facts.host_bytes = max64(context->facts.host_bytes, context->devices.capacity.host_bytes);
    return true;
}

static Verdict look(void *user, int64_t pixels_done)
{
    PassState *state = user;
    const Pass *pass = state->pass;
    const int64_t done = pass->lines * pass->window.samples + pixels_done;
    const double area = (double)(pass->window.lines * pass->window.samples);
    state->cancelled =
        !context_go_on(state->context, span_part(pass->span, (double)done, 0, area).start, &(Error){0});
    if (state->cancelled)
        return pass->reached ? VERDICT_PAUSE : VERDICT_CANCEL;
    const WorkLeft left = {pass->left.pixels - done, true};
    if (state->movable && done)
        state->moving = devices_want_gpu(&state->context->devices, &pass->request, left);
    return state->moving ? VERDICT_PAUSE : VERDICT_GO_ON;
}

// A strip takes its pixels as they come, and has nothing to begin or to flush.
static bool calculates(const Pass *pass)
{
    return !pass->finds_live_bands && pass->request.task.kind != TASK_COLLECT;
}

static bool begin(const PassState *state, Error *error)
{
    const Pass *pass = state->pass;
    Backend *second = state->context->devices.for_noise;
    if (calculates(pass) && !pass->backend->begin(pass->backend, state->moments, pass->projections,
                                                  pass->request.selection.layers.groups, error))
        return false;
    return !pass->request.noise || second->begin(second, state->noise_moments, NULL, 1, error);
}

// Adds the moments of stored values to the totals of scaled ones, and leaves them empty.
static void fold(Moments *totals, Moments *stored, int64_t groups, Scaling scaling)
{
    for (int64_t group = 0; group < groups; group++) {
        const bool exact = stored[group].exact;
        moments_rescale(&stored[group], &scaling);
        moments_merge(&totals[group], &stored[group]);
        moments_clear(&stored[group]);
        stored[group].exact = exact;
    }
}

static bool flush(const PassState *state, Error *error)
{
    const Pass *pass = state->pass;
    Backend *second = state->context->devices.for_noise;
    if (calculates(pass) && !pass->backend->flush(pass->backend, error))
        return false;
    if (pass->request.noise && !second->flush(second, error))
        return false;
    if (state->moments == pass->totals)
        return true;
    const Scaling scaling = header_scaling(pass->stored);
    fold(pass->totals, state->moments, pass->request.selection.layers.groups, scaling);
    if (pass->request.noise)
        fold(pass->noise_totals, state->noise_moments, 1, (Scaling){scaling.gains, NULL, scaling.factor});
    return pass->lines == pass->window.lines || begin(state, error);
}

// Streams up to the next report, a pause or the end.
static bool stream_some(Stream *stream, const PassState *state, Error *error)
{
    Pass *pass = state->pass;
    Window rest = pass->window;
    rest.line += pass->lines;
    rest.lines -= pass->lines;
    const int64_t blocks = pass->reached ? (int64_t)BLOCKS_PER_REPORT * pass->plan.workers : INT64_MAX;
    Streamed streamed;
    if (!stream_run(stream, rest, blocks, &streamed, error))
        return false;
    state->context->facts.bytes += streamed.bytes;
    pass->pixels += streamed.pixels;
    pass->unscored += streamed.unscored;
    pass->lines += pass->finds_live_bands ? rest.lines : streamed.lines;
    if (!flush(state, error))
        return false;
    if (pass->reached && !pass->reached(pass->user, streamed.lines, state->cancelled, error))
        return false;
    return !state->cancelled || FAIL(error, STATUS_CANCELLED, "stopped before the end");
}

static bool stream_window(PassState state, PixelCounts *counts, Error *error)
{
    Context *context = state.context;
    const Pass *pass = state.pass;
    StreamSetup setup = {.selection = pass->request.selection,
                         .task = pass->request.task,
                         .plan = pass->plan,
                         .backend = pass->backend,
                         .counts = counts,
                         .sink = pass->sink,
                         .watcher = {look, &state},
                         .pace = state.movable ? &context->devices.pace : NULL,
                         .finds_live_bands = pass->finds_live_bands};
    if (pass->request.noise)
        setup.noise =
            (NoiseStream){plan_noise_task(&pass->request), context->devices.for_noise, pass->noise_counts};
    Stream *stream = stream_open(&setup, error);
    bool ok = stream;
    while (ok && !state.moving && pass->lines < pass->window.lines)
        ok = stream_some(stream, &state, error);
    stream_close(stream);
    return ok;
}

// The pixels that it looks at are counted later, when they are summed.
static bool find_live_bands(PassState state, Error *error)
{
    const Pass *pass = state.pass;
    Arena arena = {0};
    PixelCounts found;
    const bool ok =
        counts_init(&found, pass->counts->bands, &arena, error) && stream_window(state, &found, error);
    if (ok) {
        memcpy(pass->counts->live, found.live, (size_t)found.bands);
        memcpy(pass->counts->marks, found.marks, (size_t)found.bands);
    }
    arena_free(&arena);
    return ok;
}

static void report(const Log *log, const Pass *pass, double seconds)
{
    const char *path = pass->request.selection.source->cube.path;
    static const char *const works[] = {[TASK_SUM] = "summing",
                                        [TASK_SUM_DIFFERENCES] = "summing",
                                        [TASK_PROJECT] = "projecting",
                                        [TASK_LOCAL_RX] = "local RX",
                                        [TASK_COLLECT] = "reading a strip"};
    const char *work = works[pass->request.task.kind];
    log_say(log, LEVEL_DETAIL, "%s: %s took %.3f s", path,
            pass->finds_live_bands ? "finding the live bands" : work, seconds);
    if (pass->lines < pass->window.lines)
        log_say(log, LEVEL_DETAIL, "%s: pausing before line %" PRId64 ", as a GPU would finish sooner", path,
                pass->window.line + pass->lines + 1);
    if (pass->backend->offloads && !pass->finds_live_bands)
        log_say(log, LEVEL_DETAIL, "%s: longest launch %.3f ms, %.1f MiB taken", pass->backend->name,
                pass->backend->longest_launch_ms, (double)pass->backend->device_taken / MIB);
}

static bool run(PassState state, Error *error)
{
    Context *context = state.context;
    Pass *pass = state.pass;
    const Selection *selection = &pass->request.selection;
    const Backend *backend = pass->backend;
    if (!begin(&state, error))
        return false;
    pass->window = layers_columns(&selection->layers, pass->window);
    if (pass->window.lines <= 0 || pass->window.samples <= 0) {
        pass->lines = pass->window.lines;
        return true;
    }
    Facts *facts = &context->facts;
    const double start = clock_seconds();
    if (facts->stream_seconds == 0)
        facts->setup_seconds = start - context->started;
    const bool ok =
        pass->finds_live_bands ? find_live_bands(state, error) : stream_window(state, pass->counts, error);
    const double seconds = clock_seconds() - start;
    facts->stream_seconds += seconds;
    facts->gpu_bytes = max64(facts->gpu_bytes, backend->device_taken);
    if (error->status == STATUS_GPU)
        error_prefix(error, "%s", selection->source->cube.path);
    if (ok)
        report(&context->log, pass, seconds);
    return ok;
}

bool pass_run(Context *context, Pass *pass, Error *error)
{
    PassState state = {context, pass, .movable = pass->left.movable && !pass->backend->offloads,
                       .moments = pass->totals, .noise_moments = pass->noise_totals};
    Arena arena = {0};
    if (pass->stored && pass->totals) {
        const Task *task = &pass->request.task;
        const bool exact = task->arithmetic == ARITHMETIC_EXACT;
        state.moments =
            moments_create(pass->request.selection.layers.groups, task->bands, exact, &arena, error);
        if (pass->request.noise)
            state.noise_moments = moments_create(1, task->bands, exact, &arena, error);
    }
    const bool ok = !error->status && run(state, error);
    arena_free(&arena);
    return ok;
}
