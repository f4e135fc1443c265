#include "stream/strip_plan.h"

// With so many groups in a turn, starting its threads costs little, and its matrices still stay cached.
enum { TURN_GROUPS = 32 };

PlanRequest strip_plan_reading(const PlanRequest *request, Strip *strip, Window window, int64_t budget)
{
    PlanRequest reading = {.selection = request->selection,
                           .works = works_of(&strip->work),
                           .threads = request->threads,
                           .budget.host = budget,
                           .available = request->available};
    reading.selection.bounds = window;
    // The reading needs no groups of columns, as a pixel's place in the strip shows its column.
    Layers *layers = &reading.selection.layers;
    if (layers->column_width)
        layers->groups = 1;
    layers->column_width = 0;
    reading.least_groups = layers->groups;
    return reading;
}

// Reading gets up to a quarter of the budget, but leaves the `kept` bytes that the rest cannot do without. If
// that is too little, it gets its minimum.
static int64_t reading_bytes(const StripRequest *request, int64_t kept)
{
    const int64_t budget = request->request.budget.host;
    const int64_t share = budget ? max64(1, min64(budget / 4, budget - kept)) : 0;
    Strip strip = request->strip;
    const PlanRequest reading = strip_plan_reading(&request->request, &strip, request->window, share);
    Plan plan;
    return plan_make(&reading, &reading_only, &plan, &(Error){0}) ? plan.host_bytes
                                                                  : plan_least(&reading, &reading_only).host;
}

static bool is_raw(const Selection *selection)
{
    const Cube *cube = &selection->source->cube;
    return cube->chunk_lines * cube->chunk_samples == 1 && !selection_is_sequential(selection);
}

// Only where a pixel's bands lie together can some columns be read without the others.
static bool reads_columns_alone(const Selection *selection)
{
    return is_raw(selection) && selection->source->cube.interleave == INTERLEAVE_BIP;
}

// The groups that the default budget makes room for. Only a small raw file is cheap to read many times.
static int64_t wanted_groups(const Selection *selection, int64_t groups, int64_t group_bytes)
{
    if (reads_columns_alone(selection))
        return min64(groups, TURN_GROUPS);
    const int64_t few = divide_up(groups, MOST_COLUMN_STRIPS);
    return is_raw(selection) && few * group_bytes <= DEFAULT_HOST_BYTES ? few : groups;
}

// A strip is a whole number of turns, and a turn gives each thread as many groups. Of the turns from half of
// `longest` up, this is the one that leaves the least of the room for `fitting` groups unused.
static int64_t fullest_turn(int64_t fitting, int64_t longest, int64_t threads)
{
    const int64_t first = max64(1, min64(fitting, longest) / threads) * threads;
    int64_t best = first;
    for (int64_t turn = first - threads; 2 * turn >= first; turn -= threads)
        if (fitting % turn < fitting % best)
            best = turn;
    return best;
}

bool strip_plan_make(const StripRequest *strips, StripPlan *plan)
{
    const PlanRequest *request = &strips->request;
    const Selection *selection = &request->selection;

    const int64_t groups = selection->layers.column_width ? selection->layers.groups : 1;
    const int64_t width = strip_group_samples(&selection->layers, strips->window),
                  pixels = strips->window.lines * width;
    const int64_t group_bytes = strip_bytes(&strips->strip, pixels) + pixels * strips->pixel_bytes,
                  thread_bytes = strips->thread_bytes;
    const int64_t kept = request->reserve.fixed + thread_bytes + request->reserve.per_group + group_bytes;
    *plan = (StripPlan){.reading_bytes = reading_bytes(strips, kept)};
    const int64_t fixed = request->reserve.fixed + plan->reading_bytes;

    int64_t threads = min64(request->threads, groups), turn = min64(groups, round_up(TURN_GROUPS, threads));
    int64_t budget = request->budget.host;
    if (!budget) {
        const int64_t least = kept + plan->reading_bytes;
        const int64_t wanted = fixed + threads * thread_bytes + turn * request->reserve.per_group +
                               round_up(wanted_groups(selection, groups, group_bytes), threads) * group_bytes;
        budget = max64(max64(least, DEFAULT_HOST_BYTES), min64(wanted, GROUPED_BUDGET));
    }
    if (request->available.host)
        budget = min64(budget, request->available.host);

    // Each thread needs a group of its own. Beyond that the turns get up to a quarter of what is left.
    const int64_t room = budget - fixed, per_group = request->reserve.per_group;
    threads = max64(1, min64(threads, room / (thread_bytes + per_group + group_bytes)));
    const int64_t spare = room - threads * (thread_bytes + per_group + group_bytes);
    turn = min64(turn, threads + max64(0, spare) / 4 / (per_group + 1) / threads * threads);
    const int64_t fitting = (room - threads * thread_bytes - turn * per_group) / group_bytes;
    plan->threads = (int)threads;
    plan->groups = groups;
    plan->turn_groups = turn;
    if (fitting < groups) {
        plan->turn_groups = fullest_turn(fitting, turn, threads);
        plan->groups = max64(1, fitting / plan->turn_groups) * plan->turn_groups;
    }
    plan->strips = divide_up(groups, plan->groups);
    // Strips of equal width take less memory than full ones and a remainder.
    plan->groups = min64(plan->groups, round_up(divide_up(groups, plan->strips), plan->turn_groups));
    plan->readings = reads_columns_alone(selection) ? 1 : plan->strips;
    plan->host_bytes =
        fixed + threads * thread_bytes + plan->turn_groups * per_group + plan->groups * group_bytes;
    plan->samples = min64(plan->groups * width, strips->window.samples);
    if (!selection->layers.column_width) {
        plan->groups = selection->layers.groups;
        plan->threads = (int)min64(request->threads, plan->groups);
    }
    // Pixels are listed by 32-bit numbers.
    return plan->host_bytes <= budget && plan->samples * strips->window.lines <= UINT32_MAX;
}
