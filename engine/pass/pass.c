#include "engine/pass/pass.h"

#include "base/clock.h"

#include <inttypes.h>

// `reached` is called after a count of blocks, not at a time, so that rounding repeats.
enum { BLOCKS_PER_REPORT = 8 }; // for each worker

typedef struct {
    Context *context;
    Pass *pass;
    bool movable;
    bool moving, cancelled; // why the stream was paused
} PassState;

bool pass_prepare(Context *context, Pass *pass, Error *error)
{
    const Backend *backend =
        devices_prepare(&context->devices, &pass->request, pass->left, &pass->plan, error);
    if (!backend)
        return false;
    context->facts.device = backend->name;
    context->facts.host_bytes = max64(context->facts.host_bytes, context->devices.open.capacity.host_bytes);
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

// Streams up to the next report, a pause or the end.
static bool stream_some(Stream *stream, const PassState *state, Error *error)
{
    Pass *pass = state->pass;

    const int64_t blocks = pass->reached ? (int64_t)BLOCKS_PER_REPORT * pass->plan.workers : INT64_MAX;
    Streamed streamed;
    if (!stream_run(stream, blocks, &streamed, error))
        return false;
    state->context->facts.bytes += streamed.bytes;
    pass->lines += streamed.lines;
    if (pass->reached && !pass->reached(pass->user, streamed.lines, state->cancelled, error))
        return false;
    return !state->cancelled || FAIL(error, STATUS_CANCELLED, "stopped before the end");
}

static bool stream_window(Context *context, Pass *pass, Error *error)
{
    PassState state = {context, pass,
                       .movable = pass->left.movable && !pass->request.works.items[0]->backend->offloads};
    const StreamSetup setup = {pass->request.selection,
                               pass->request.works,
                               pass->plan,
                               pass->window,
                               .watcher = {look, &state},
                               .pace = state.movable ? &context->devices.pace : NULL};
    Stream *stream = stream_open(&setup, error);
    bool ok = stream;
    while (ok && !state.moving && pass->lines < pass->window.lines)
        ok = stream_some(stream, &state, error);
    stream_close(stream);
    return ok;
}

static void report(const Log *log, const Pass *pass, double seconds)
{
    const char *path = pass->request.selection.source->cube.path;
    const Work *work = pass->request.works.items[0];
    const Backend *backend = work->backend;
    log_say(log, LEVEL_DETAIL, "%s: %s took %.3f s", path, work->name, seconds);
    if (pass->lines < pass->window.lines)
        log_say(log, LEVEL_DETAIL, "%s: pausing before line ⟨%" PRId64 "⟩, as a GPU would finish sooner",
                path, pass->window.line + pass->lines + 1);
    if (backend->offloads && work->take)
        log_say(log, LEVEL_DETAIL, "%s: longest launch %.3f ms, %.1f MiB taken", backend->name,
                backend->longest_launch_ms, (double)backend->device_taken / MIB);
}

bool pass_run(Context *context, Pass *pass, Error *error)
{
    const Selection *selection = &pass->request.selection;
    pass->window = layers_columns(&selection->layers, pass->window);
    if (pass->window.lines <= 0 || pass->window.samples <= 0) {
        pass->lines = pass->window.lines;
        return true;
    }
    Facts *facts = &context->facts;
    const double start = clock_seconds();
    if (facts->stream_seconds == 0)
        facts->setup_seconds = start - context->started;
    const bool ok = stream_window(context, pass, error);
    const double seconds = clock_seconds() - start;
    facts->stream_seconds += seconds;
    facts->gpu_bytes = max64(facts->gpu_bytes, pass->request.works.items[0]->backend->device_taken);
    error->of_file |= !ok && selection->source->cube.file_count;
    if (error->status == STATUS_GPU)
        error_prefix(error, "%s", selection->source->cube.path);
    if (ok)
        report(&context->log, pass, seconds);
    return ok;
}
