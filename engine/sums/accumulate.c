#include "engine/sums/accumulate.h"

#include "core/coverage.h"
#include "core/join.h"
#include "engine/input/fill.h"
#include "engine/pass/live_bands.h"

#define LEAST_MEMORY_TO_MOVE (512 * MIB)

// Each turn over classes reads the whole cube, so with very many classes a turn of one would take for ever.
// Their moments therefore get at least a quarter of what the tables of their ids take anyway.
static int64_t least_groups(const Accumulation *what, const SumsHeader *header, Reserve reserve)
{
    if (what->all_groups)
        return header->groups;
    if (header->grouping != GROUPING_CLASSES)
        return 1;
    return max64(1, sums_table_bytes(header, 0) / 4 / reserve.per_group);
}

PlanRequest accumulation_request(const Accumulation *what, const Input *input, const SumsHeader *header)
{
    // Where the cubes differ in scale, the cube that is being read has moments of its own.
    const int64_t table_bytes = sums_table_bytes(header, 1 + what->cubes.others.count);
    const int64_t group_bytes =
        sums_group_bytes(header->bands) + (header->rescaled ? moments_bytes(header->bands) : 0);
    PlanRequest request = {input->selection, .reserve = {what->reserve.fixed + table_bytes,
                                                         what->reserve.per_group + group_bytes}};
    request.least_groups = least_groups(what, header, request.reserve);
    request.selection.layers.ids = header->ids;
    request.selection.layers.groups = header->groups;
    if (what->noise)
        request.reserve.fixed += table_bytes + group_bytes;
    return request;
}

// Where the cubes differ in scale, each is summed in its own type first.
static Summing summing_for(const SumsHeader *header, const Input *input, Noise noise)
{
    const Arithmetic arithmetic = header->rescaled ? input->header.arithmetic : header->arithmetic;
    Summing summing =
        summing_of(task_sum(header->bands, input->source->cube.type, arithmetic, noise), NULL, NULL);
    summing.rescales = header->rescaled;
    summing.scaling = header_scaling(&input->header);
    return summing;
}

// Lists the works of one reading, which are the pixels and any noise, in `room`.
static Works list_works(const Accumulation *what, const SumsHeader *header, const Input *input,
                        Summing room[MOST_WORKS])
{
    room[0] = summing_for(header, input, header->noise);
    room[1] = summing_for(header, input, what->noise);
    return (Works){{&room[0].work, &room[1].work}, what->noise ? 2 : 1};
}

static PlanRequest first_request(const Accumulation *what, const SumsHeader *header, Summing room[MOST_WORKS])
{
    PlanRequest request = accumulation_request(what, what->cubes.first, header);
    request.works = list_works(what, header, what->cubes.first, room);
    return request;
}

// The device is chosen without the noise, or `auto` would give up a card that has room for two readings.
bool accumulation_has_room_for_noise(Context *context, const Accumulation *what)
{
    Accumulation pixels_alone = *what;
    pixels_alone.noise = NOISE_NONE;
    Summing room[MOST_WORKS];
    PlanRequest request = first_request(&pixels_alone, &what->cubes.first->header, room);
    const Backend *backend =
        devices_plan(&context->devices, &request, work_in(&request), &(Plan){0}, &(Error){0});
    const PlanRequest both = first_request(what, &what->cubes.first->header, room);
    request.works = both.works;
    request.reserve = both.reserve;
    return backend && plan_make(&request, backend, &(Plan){0}, &(Error){0});
}

bool accumulation_describe(Context *context, const Accumulation *what, PlanText *text, Error *error)
{
    Summing room[MOST_WORKS];
    PlanRequest request = first_request(what, &what->cubes.first->header, room);
    Plan plan;
    const Backend *backend = devices_plan(&context->devices, &request, work_in(&request), &plan, error);
    if (!backend)
        return false;
    Columns columns;
    const bool strips =
        columns_plan(&columns, context, &request, request.selection.bounds, backend, &plan, false);
    *text = strips ? columns_describe(&columns) : devices_describe(backend, &request, &plan);
    return true;
}

Summing accumulator_summing(const Accumulator *accumulator, const Input *input, PixelCounts *counts)
{
    const Sums *sums = accumulator->sums;
    Summing summing = summing_for(&sums->header, input, sums->header.noise);
    summing.totals = sums->moments;
    summing.work.counts = counts;
    return summing;
}

PlanRequest accumulator_request(const Accumulator *accumulator, const Input *input)
{
    const Sums *sums = accumulator->sums;
    PlanRequest request = accumulation_request(&accumulator->what, input, &sums->header);
    request.selection.layers.ids += sums->first_group;
    request.selection.layers.groups = request.least_groups = sums->held_groups;
    return request;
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

static WorkLeft work_left(const Accumulator *accumulator, const Input *input, int64_t pixels_done)
{
    const double pixels = (double)accumulator->pool.pixels * (double)(1 + accumulator->context->cubes_ahead);
    return (WorkLeft){(int64_t)fmin(pixels, MAX_PIXELS) - pixels_done, can_move(accumulator, input)};
}

// The differences get the header and the parts of the pixels' own sums.
static bool enlist_differences(const Accumulator *accumulator, Error *error)
{
    const Sums *sums = accumulator->sums;
    Sums *differences = accumulator->what.differences;
    SumsHeader header = sums->header;
    header.noise = accumulator->what.noise;
    return join_header(differences, &header, error) &&
           sums_add_coverage(differences, sums->parts, sums->part_count, error) &&
           sums_hold(differences, 1, error);
}

// This plan settles how many groups a turn takes, so it leaves room to read any cube of the pool.
static bool plan_turns(Accumulator *accumulator, Error *error)
{
    Context *context = accumulator->context;
    const Accumulation *what = &accumulator->what;
    Summing room[MOST_WORKS];
    Pass pass = {first_request(what, &accumulator->sums->header, room),
                 .left = work_left(accumulator, what->cubes.first, 0)};
    pass.request.reserve.fixed += accumulator->pool.extra_reading;
    if (what->cubes.first->header.column_width && !what->cubes.others.count) {
        Columns *columns = &accumulator->columns;
        Coverage *part = accumulator->sums->parts;
        const Window share = accumulator->pool.items->share;
        const Backend *backend = devices_plan(&context->devices, &pass.request, pass.left, &pass.plan, error);
        if (!backend)
            return false;
        if (columns_plan(columns, context, &pass.request, share, backend, &pass.plan, what->scores_strips)) {
            part->covered = share;
            accumulator->turn_groups = columns->strips.plan.turn_groups;
            return columns_open(columns, what->writes_matrices, &part->counts, error);
        }
    }
    const bool ok = pass_prepare(context, &pass, error);
    accumulator->turn_groups = pass.plan.groups;
    return ok;
}

bool accumulator_open(Accumulator *accumulator, Context *context, const Accumulation *what, Sums *sums,
                      ProgressSpan span, Error *error)
{
    *accumulator = (Accumulator){context, *what, .sums = sums};
    if (!pool_enlist(&accumulator->pool, context, what->cubes, sums, span.start, error))
        return false;
    return (!what->noise || enlist_differences(accumulator, error)) && plan_turns(accumulator, error);
}

static bool offer_to_checkpoint(void *user, int64_t lines, bool stopping, Error *error)
{
    const Accumulator *accumulator = user;
    Checkpoint *checkpoint = accumulator->what.checkpoint;
    accumulator->current->covered.lines += lines;
    if (!stopping && !checkpoint->is_due(checkpoint))
        return true;
    // A checkpoint does not keep the signs of fill.
    if (!fill_check(&accumulator->reading->selection, &accumulator->current->counts, error))
        return false;
    return watch_check(accumulator->reading->watch, error) &&
           checkpoint->save(checkpoint, accumulator->sums, stopping, error);
}

// Sums the cube's remaining lines, or those until the GPU takes over. `before` counts the pixels of earlier
// cubes.
static bool sum_lines(Accumulator *accumulator, int64_t index, int64_t before, ProgressSpan span,
                      Error *error)
{
    const Accumulation *what = &accumulator->what;
    const Input *input = accumulator->reading;
    const Sums *sums = accumulator->sums;
    Coverage *part = accumulator->current = &sums->parts[index];
    const Window share = accumulator->pool.items[index].share;
    const int64_t done = part->covered.lines;

    Summing works[MOST_WORKS];
    Pass pass = {accumulator_request(accumulator, input),
                 work_left(accumulator, input, before + done * share.samples), share,
                 .span = {span.start, 0}};
    pass.request.works = list_works(what, &sums->header, input, works);
    works[0].totals = sums->moments;
    works[0].work.counts = &part->counts;
    if (what->noise) {
        works[1].totals = what->differences->moments;
        works[1].work.counts = &what->differences->parts[index].counts;
    }
    if (!pass_prepare(accumulator->context, &pass, error))
        return false;
    // The first turn's results are final, so the live bands must be known from the pixels of all turns.
    if (sums->first_group == 0 && sums->held_groups < sums->header.groups) {
        Pass search = pass;
        search.request.selection.layers.groups = sums->header.groups;
        if (!live_bands_find(accumulator->context, search, what->writes_matrices, &part->counts, error))
            return false;
    }

    if (what->only_live_bands && !live_bands_find(accumulator->context, pass, false, &part->counts, error))
        return false;
    if (what->only_live_bands && counts_live_bands(&part->counts)) {
        part->covered.lines = share.lines;
        return true;
    }

    pass.window = (Window){share.line + done, share.lines - done, share.sample, share.samples};
    pass.span = span_part(span, (double)done, (double)pass.window.lines, (double)share.lines);
    pass.reached = what->checkpoint ? offer_to_checkpoint : NULL;
    pass.user = accumulator;
    if (!pass_run(accumulator->context, &pass, error))
        return false;
    part->covered.lines = done + pass.lines;
    return true;
}

static bool check_fill(const Sums *sums, const Input *input, const Coverage *part, Error *error)
{
    const bool last_turn = sums->first_group + sums->held_groups == sums->header.groups;
    return !last_turn || fill_check(&input->selection, &part->counts, error);
}

static bool sum_cube(Accumulator *accumulator, int64_t index, int64_t before, ProgressSpan span, Error *error)
{
    const Sums *sums = accumulator->sums;
    const Coverage *part = &sums->parts[index];
    while (part->covered.lines < accumulator->pool.items[index].share.lines)
        if (!sum_lines(accumulator, index, before, span, error))
            return false;
    if (!check_fill(sums, accumulator->reading, part, error))
        return false;
    // Another rank or a checkpoint gets these sums before the check at the end.
    const bool among_ranks = accumulator->context->ranks.size > 1;
    if ((among_ranks || accumulator->what.checkpoint) && !watch_check(accumulator->reading->watch, error))
        return false;
    // A rank has seen only some of the lines, and another may find a band alive.
    return among_ranks || coverage_check_next_dead_bands(sums, index, part, error);
}

static bool sum_cubes(Accumulator *accumulator, ProgressSpan span, Error *error)
{
    const Pool *pool = &accumulator->pool;
    Sums *sums = accumulator->sums;
    Checkpoint *checkpoint = accumulator->what.checkpoint;
    for (int64_t i = 0; i < sums->part_count; i++) {
        sums->parts[i].covered = pool->items[i].share;
        sums->parts[i].covered.lines = 0;
    }
    bool ok = !checkpoint || checkpoint->resume(checkpoint, sums, error);
    for (int64_t i = 0, before = 0; ok && i < sums->part_count; i++) {
        const Window share = pool->items[i].share;
        const int64_t pixels = share.lines * share.samples;
        if (sums->parts[i].covered.lines < share.lines) {
            Input room;
            accumulator->reading = pool_open(pool, i, &room, error);
            ok = accumulator->reading &&
                 sum_cube(accumulator, i, before,
                          span_part(span, (double)before, (double)pixels, (double)pool->pixels), error);
            accumulator->reading = NULL;
            input_close(&room);
        }
        before += pixels;
    }
    return ok;
}

bool accumulate(Accumulator *accumulator, ProgressSpan span, Error *error)
{
    Context *context = accumulator->context;
    Sums *sums = accumulator->sums;
    if (accumulator->columns.threads)
        return columns_sum(&accumulator->columns, sums, span, error) &&
               check_fill(sums, accumulator->what.cubes.first, sums->parts, error);
    accumulator->complete = false;
    if (!sum_cubes(accumulator, span, error) ||
        !ranks_reduce(&context->ranks, sums, &context->facts.bytes, error))
        return false;
    sums_settle(sums);
    if (accumulator->what.noise) {
        Sums *differences = accumulator->what.differences;
        for (int64_t i = 0; i < sums->part_count; i++)
            differences->parts[i].covered = sums->parts[i].covered;
        sums_settle(differences);
    }
    accumulator->complete = true;
    return context->ranks.rank || coverage_check_dead_bands(sums, error);
}

bool accumulator_close(Accumulator *accumulator, Error *error)
{
    Checkpoint *checkpoint = accumulator->what.checkpoint;
    columns_close(&accumulator->columns);
    if (!watch_conclude(accumulator->pool.watch, error))
        return false;
    if (error->status == STATUS_CANCELLED && accumulator->complete && checkpoint && accumulator->current)
        checkpoint->save(checkpoint, accumulator->sums, true, error);
    return true;
}
