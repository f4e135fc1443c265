#include "engine/sums/accumulate.h"

#include "core/coverage.h"
#include "core/join.h"
#include "engine/input/fill.h"
#include "engine/input/identity.h"
#include "engine/memory.h"
#include "engine/pass/pass.h"
#include "engine/sums/trim.h"

#include <string.h>

#define LEAST_MEMORY_TO_MOVE (512 * MIB)

// What is kept of each cube while it is closed.
typedef struct {
    Window share;    // for this shard and rank
    uint64_t digest; // of its files, when they were first opened
} PooledCube;

typedef struct {
    Context *context;
    const Accumulation *work;
    Sums *sums;
    PooledCube *cubes;
    FileWatch watch;       // of all their files
    int64_t pixels;        // in all the shares
    int64_t pixels_before; // in those that this turn is done with
    int64_t extra_reading; // bytes that some cube of a pool takes to read, beyond the first
    Coverage *current;     // the part that was read last
    const Input *reading;  // its cube, while that is open
    bool filled;           // this turn's moments are complete
    Trim *trim;            // while it reads the cubes again
} Accumulator;

typedef bool InputStep(Accumulator *accumulator, const Input *input, int64_t index, ProgressSpan span,
                       Error *error);

static bool with_input(Accumulator *accumulator, int64_t index, InputStep *step, ProgressSpan span,
                       Error *error)
{
    if (index == 0)
        return step(accumulator, accumulator->work->first, 0, span, error);
    Input input;
    bool ok = input_open(&input, accumulator->context, accumulator->work->others.items[index - 1], error);
    ok = ok && input_follow(&input, &accumulator->work->first->header, accumulator->context->settings, error);
    ok = ok && step(accumulator, &input, index, span, error);
    input_close(&input);
    return ok;
}

static Window share_lines(Window window, int64_t index, int64_t count)
{
    if (count < 2)
        return window;
    const int64_t first = (int64_t)((Wide)window.lines * index / count);
    const int64_t end = (int64_t)((Wide)window.lines * (index + 1) / count);
    return (Window){window.line + first, end - first, window.sample, window.samples};
}

static bool enlist_noise(const Accumulation *work, SumsHeader header, const Coverage *part, Error *error)
{
    header.noise = work->noise.direction;
    return join_header(work->noise.sums, &header, error) &&
           sums_add_coverage(work->noise.sums, part, 1, error);
}

static bool enlist_input(Accumulator *accumulator, const Input *input, int64_t index, ProgressSpan span,
                         Error *error)
{
    Context *context = accumulator->context;
    const Accumulation *work = accumulator->work;
    if (index)
        input_announce(input, context);
    accumulator->extra_reading = max64(accumulator->extra_reading, memory_beyond_first(input, work->first));
    const Window wanted = input->selection.bounds;
    const Window shard = share_lines(wanted, work->shard.index - 1, work->shard.count);
    const Window share = share_lines(shard, context->ranks.rank, context->ranks.size);
    Coverage part = {.path = input->source->cube.path,
                     .read_from_file = input->source->cube.file_count > 0,
                     .wanted = wanted,
                     .covered = wanted};
    accumulator->cubes[index] = (PooledCube){share, watch_digest(input->watch)};
    accumulator->pixels += share.lines * share.samples;
    if (!join_check_pixels(accumulator->sums, accumulator->pixels, part.path, error))
        return false;
    if (!context_go_on(context, span.start, error) || !join_header(accumulator->sums, &input->header, error))
        return false;
    if (work->identify && !identify_input(input, context->settings->shard, &part, error))
        return false;
    if (!watch_add_all(&accumulator->watch, input->watch, &accumulator->sums->arena, error))
        return false;
    if (work->noise.direction && !enlist_noise(work, input->header, &part, error))
        return false;
    return sums_add_coverage(accumulator->sums, &part, 1, error);
}

// Finds every cube that does not belong before any is read.
static bool enlist_inputs(Accumulator *accumulator, Error *error)
{
    const int64_t count = 1 + accumulator->work->others.count;
    accumulator->cubes = arena_alloc(&accumulator->sums->arena, count, sizeof(PooledCube), error);
    if (!accumulator->cubes)
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!with_input(accumulator, i, enlist_input, accumulator->work->span, error))
            return false;
    if (accumulator->work->noise.direction && !sums_hold(accumulator->work->noise.sums, 1, error))
        return false;
    const Settings *settings = accumulator->context->settings;
    if (trim_applies(settings, &accumulator->sums->header))
        accumulator->sums->header.trim = settings->trim;
    return coverage_check_overlap(accumulator->sums, error);
}

// Each turn over classes reads the whole cube, so with very many classes a turn of one would take for ever.
// Their moments therefore get at least a quarter of what the tables of their ids take anyway.
static int64_t least_groups(const Accumulation *work, const SumsHeader *header, Reserve reserve)
{
    if (work->all_groups)
        return header->groups;
    if (header->grouping != GROUPING_CLASSES)
        return 1;
    return max64(1, sums_table_bytes(header, 0) / 4 / reserve.per_group);
}

static void add_noise(PlanRequest *request, const Accumulation *work, const SumsHeader *header,
                      Noise direction)
{
    request->noise = direction;
    request->reserve.fixed += memory_for_noise(header, 1 + work->others.count);
}

PlanRequest accumulate_request(const Context *context, const Accumulation *work, const Input *input,
                               const SumsHeader *header)
{
    // Where the cubes differ in scale, each is summed in its own type first.
    const Arithmetic arithmetic = header->rescaled ? input->header.arithmetic : header->arithmetic;
    PlanRequest request = {
        .selection = input->selection,
        .task = task_sum(header->bands, input->source->cube.type, arithmetic, header->noise),
        .reserve = memory_for_sums(context, work->consumer.reserve, header, 1 + work->others.count)};
    request.least_groups = least_groups(work, header, request.reserve);
    request.selection.settles_bad_bands = work->writes_matrices;
    request.selection.layers.ids = header->ids;
    request.selection.layers.groups = header->groups;
    if (work->noise.direction)
        add_noise(&request, work, header, work->noise.direction);
    return request;
}

// The device is chosen without the noise, or `auto` would give up a card that has room for two readings.
bool accumulate_has_room_for_noise(Context *context, const Accumulation *work, Noise direction)
{
    PlanRequest request = accumulate_request(context, work, work->first, &work->first->header);
    const Backend *backend =
        devices_plan(&context->devices, &request, work_in(&request), &(Plan){0}, &(Error){0});
    add_noise(&request, work, &work->first->header, direction);
    return backend && plan_make(&request, backend, &(Plan){0}, &(Error){0});
}

// Whether the sums may begin on the CPU and end on the GPU.
static bool can_move(const Accumulator *accumulator, const Input *input)
{
    const SumsHeader *header = &accumulator->sums->header;
    // The groups in memory were fitted to one device's plan, and floats would round by where they moved.
    if (header->groups > 1 || header->arithmetic != ARITHMETIC_EXACT)
        return false;
    // CUDA takes memory outside the budget, and timing should not decide whether a small budget has to bear
    // it.
    const int64_t memory = accumulator->context->settings->memory;
    if (memory && memory < LEAST_MEMORY_TO_MOVE)
        return false;
    return !selection_is_sequential(&input->selection);
}

// A pass over all the groups, when `pixels_done` of this turn's pixels are done.
static Pass pass_over(const Accumulator *accumulator, const Input *input, int64_t pixels_done)
{
    const double pixels = (double)accumulator->pixels * (double)(1 + accumulator->context->cubes_ahead);
    return (Pass){.request = accumulate_request(accumulator->context, accumulator->work, input,
                                                &accumulator->sums->header),
                  .left = {(int64_t)fmin(pixels, MAX_PIXELS) - pixels_done, can_move(accumulator, input)},
                  .stored = accumulator->sums->header.rescaled ? &input->header : NULL};
}

// The same, over the groups of this turn.
static Pass pass_over_held(const Accumulator *accumulator, const Input *input, int64_t pixels_done)
{
    Pass pass = pass_over(accumulator, input, pixels_done);
    pass.request.selection.layers.ids += accumulator->sums->first_group;
    pass.request.selection.layers.groups = pass.request.least_groups = accumulator->sums->held_groups;
    return pass;
}

// The first turn's results are final, so the live bands must be known from the pixels of all turns.
static bool find_live_bands(const Accumulator *accumulator, Pass pass, int64_t index, Error *error)
{
    pass.request.selection.layers.groups = accumulator->sums->header.groups;
    pass.window = accumulator->cubes[index].share;
    pass.counts = &accumulator->sums->parts[index].counts;
    pass.finds_live_bands = true;
    return pass_run(accumulator->context, &pass, error);
}

static bool offer_to_checkpoint(void *user, int64_t lines, bool stopping, Error *error)
{
    const Accumulator *accumulator = user;
    Checkpoint *checkpoint = accumulator->work->checkpoint;
    accumulator->current->covered.lines += lines;
    if (!stopping && !checkpoint->is_due(checkpoint))
        return true;
    // A checkpoint does not keep the signs of fill.
    if (!fill_check(&accumulator->reading->selection, &accumulator->current->counts, error))
        return false;
    return watch_check(accumulator->reading->watch, error) &&
           checkpoint->save(checkpoint, accumulator->sums, stopping, error);
}

// Sums the cube's remaining lines, or those until the GPU takes over.
static bool sum_lines(Accumulator *accumulator, const Input *input, int64_t index, ProgressSpan span,
                      Error *error)
{
    const Sums *sums = accumulator->sums;
    Coverage *part = &sums->parts[index];
    const Window share = accumulator->cubes[index].share;
    const int64_t done = part->covered.lines;
    Pass pass = pass_over_held(accumulator, input, accumulator->pixels_before + done * share.samples);
    pass.span = (ProgressSpan){span.start, 0};
    if (!pass_prepare(accumulator->context, &pass, error))
        return false;
    const bool first_of_several_turns = sums->first_group == 0 && sums->held_groups < sums->header.groups;
    if (first_of_several_turns && !find_live_bands(accumulator, pass, index, error))
        return false;

    accumulator->current = part;
    accumulator->reading = input;
    pass.window = (Window){share.line + done, share.lines - done, share.sample, share.samples};
    pass.span = span_part(span, (double)done, (double)pass.window.lines, (double)share.lines);
    pass.counts = &part->counts;
    pass.totals = sums->moments;
    if (pass.request.noise) {
        pass.noise_counts = &accumulator->work->noise.sums->parts[index].counts;
        pass.noise_totals = accumulator->work->noise.sums->moments;
    }
    pass.reached = accumulator->work->checkpoint ? offer_to_checkpoint : NULL;
    pass.user = accumulator;
    if (!pass_run(accumulator->context, &pass, error))
        return false;
    part->covered.lines = done + pass.lines;
    return true;
}

// A cube of a pool is opened anew each time that it is read. Of a remote file, only its header shows a
// change.
static bool check_unchanged(const Accumulator *accumulator, const Input *input, int64_t index, Error *error)
{
    const SumsHeader *header = &accumulator->sums->header;
    const Coverage *part = &accumulator->sums->parts[index];
    bool changed = watch_digest(input->watch) != accumulator->cubes[index].digest;
    changed |= input->header.arithmetic == ARITHMETIC_DOUBLE && header->arithmetic == ARITHMETIC_EXACT;
    changed |= headers_difference(header, &input->header) != NULL;
    changed |= !header->rescaled && !headers_share_scaling(header, &input->header);
    changed |= memcmp(&input->selection.bounds, &part->wanted, sizeof(Window)) != 0;
    if (!changed)
        return true;
    watch_check(accumulator->watch, error); // names the very file, where it can
    return file_changed(part->path, error);
}

static bool sum_input(Accumulator *accumulator, const Input *input, int64_t index, ProgressSpan span,
                      Error *error)
{
    const Sums *sums = accumulator->sums;
    const Coverage *part = &sums->parts[index];
    if (!check_unchanged(accumulator, input, index, error))
        return false;
    while (part->covered.lines < accumulator->cubes[index].share.lines)
        if (!sum_lines(accumulator, input, index, span, error))
            return false;
    if (sums->first_group + sums->held_groups == sums->header.groups &&
        !fill_check(&input->selection, &part->counts, error))
        return false;
    // Another rank or a checkpoint gets these sums before the check at the end.
    const bool among_ranks = accumulator->context->ranks.size > 1;
    if ((among_ranks || accumulator->work->checkpoint) && !watch_check(input->watch, error))
        return false;
    // A rank has seen only some of the lines, and another may find a band alive.
    return among_ranks || coverage_check_next_dead_bands(sums, index, part, error);
}

static bool sum_inputs(void *user, Sums *sums, ProgressSpan span, Error *error)
{
    Accumulator *accumulator = user;
    Context *context = accumulator->context;
    Checkpoint *checkpoint = accumulator->work->checkpoint;
    accumulator->filled = false;
    accumulator->pixels_before = 0;
    for (int64_t i = 0; i < sums->part_count; i++) {
        sums->parts[i].covered = accumulator->cubes[i].share;
        sums->parts[i].covered.lines = 0;
    }
    if (checkpoint && !checkpoint->resume(checkpoint, sums, error))
        return false;
    for (int64_t i = 0; i < sums->part_count; i++) {
        const Window share = accumulator->cubes[i].share;
        const int64_t pixels = share.lines * share.samples;
        const ProgressSpan part =
            span_part(span, (double)accumulator->pixels_before, (double)pixels, (double)accumulator->pixels);
        if (sums->parts[i].covered.lines < share.lines && !with_input(accumulator, i, sum_input, part, error))
            return false;
        accumulator->pixels_before += pixels;
    }
    if (!ranks_reduce(&context->ranks, sums, &context->facts.bytes, error))
        return false;
    sums_settle(sums);
    accumulator->filled = true;
    if (accumulator->work->noise.direction)
        sums_settle(accumulator->work->noise.sums);
    return context->ranks.rank || coverage_check_dead_bands(sums, error);
}

static bool trim_input(Accumulator *accumulator, const Input *input, int64_t index, ProgressSpan span,
                       Error *error)
{
    return check_unchanged(accumulator, input, index, error) &&
           trim_read(accumulator->trim, pass_over_held(accumulator, input, 0), span, error);
}

static bool trim_inputs(void *user, Trim *trim, ProgressSpan span, Error *error)
{
    Accumulator *accumulator = user;
    accumulator->trim = trim;
    const int64_t count = accumulator->sums->part_count;
    for (int64_t i = 0; i < count; i++)
        if (!with_input(accumulator, i, trim_input, span_part(span, (double)i, 1, (double)count), error))
            return false;
    return true;
}

static bool sum_and_trim_inputs(void *user, Sums *sums, ProgressSpan span, Error *error)
{
    const Accumulator *accumulator = user;
    if (accumulator->work->shard.count > 1 || accumulator->context->ranks.size > 1)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: --trim ranks all the pixels together, so --shard and MPI cannot split them",
                    sums->header.origin);
    if (!sum_inputs(user, sums, span_part(span, 0, 1, 20), error))
        return false;
    return trim_sums(accumulator->context, sums, (TrimmedCubes){trim_inputs, user},
                     span_part(span, 1, 19, 20), error);
}

static bool sum_strips(const Accumulator *accumulator, Columns *columns, Error *error)
{
    const Accumulation *work = accumulator->work;
    Coverage *part = accumulator->sums->parts;
    part->covered = accumulator->cubes[0].share;
    const Producer producer = {columns_sum, columns};
    const bool ok = columns_open(columns, &part->counts, error) &&
                    groups_in_turns(accumulator->sums, columns->strips.plan.turn_groups, producer,
                                    work->consumer, work->span, error);
    columns_close(columns);
    return ok && fill_check(&work->first->selection, &part->counts, error);
}

static bool sum_in_turns(Accumulator *accumulator, Error *error)
{
    Context *context = accumulator->context;
    const Accumulation *work = accumulator->work;
    // This plan settles how many groups a turn takes, so it leaves room to read any cube of the pool.
    Pass pass = pass_over(accumulator, work->first, 0);
    pass.request.reserve.fixed += accumulator->extra_reading;
    if (work->first->header.column_width && !work->others.count) {
        Columns own = {0}, *columns = work->columns ? work->columns : &own;
        const Backend *backend = devices_plan(&context->devices, &pass.request, pass.left, &pass.plan, error);
        if (!backend)
            return false;
        if (columns_plan(columns, context, &pass.request, accumulator->cubes[0].share, backend, &pass.plan,
                         work->columns))
            return sum_strips(accumulator, columns, error);
    }
    if (!pass_prepare(context, &pass, error))
        return false;
    Consumer consumer = work->consumer;
    if (context->ranks.rank)
        consumer.take = NULL;
    const bool trims = accumulator->sums->header.trim > 0;
    const Producer producer = {trims ? sum_and_trim_inputs : sum_inputs, accumulator};
    return groups_in_turns(accumulator->sums, pass.plan.groups, producer, consumer, work->span, error);
}

bool accumulate(Context *context, const Accumulation *work, Sums *sums, Error *error)
{
    Accumulator accumulator = {.context = context, .work = work, .sums = sums};
    const bool ok = enlist_inputs(&accumulator, error) && sum_in_turns(&accumulator, error);
    if (!watch_conclude(accumulator.watch, error))
        return false;
    const bool stopped_after_summing = error->status == STATUS_CANCELLED && accumulator.filled;
    if (stopped_after_summing && work->checkpoint && accumulator.current)
        work->checkpoint->save(work->checkpoint, sums, true, error);
    return ok;
}
