#include "engine/sums/pool.h"

#include "core/coverage.h"
#include "core/join.h"
#include "engine/input/identity.h"

#include <string.h>

static const Input *open_cube(const Pool *pool, int64_t index, Input *room, Error *error)
{
    const Input *first = pool->cubes.first;
    *room = (Input){0};
    if (index == 0)
        return first;
    const bool opened = input_open(room, pool->context, pool->cubes.others.items[index - 1], error) &&
                        input_follow(room, &first->header, pool->context->settings, error);
    return opened ? room : NULL;
}

static Window share_lines(Window window, int64_t index, int64_t count)
{
    if (count < 2)
        return window;
    const int64_t first = (int64_t)((Wide)window.lines * index / count);
    const int64_t end = (int64_t)((Wide)window.lines * (index + 1) / count);
    return (Window){window.line + first, end - first, window.sample, window.samples};
}

static int64_t least_reading_bytes(const Input *input)
{
    // 64 pixels hold the smallest block with its halo, and a back end has at most two buffers for a worker.
    Work reading = {.task = {.bands = input->header.bands, .type = input->source->cube.type}};
    const Plan plan = {.workers = 1, .block_pixels = 64, .groups = 1};
    return stream_bytes(&input->selection, works_of(&reading), &plan) +
           2 * buffer_layout(&reading.task, plan.block_pixels).end;
}

// Returns how much more memory a cube takes to read than the first. Another type of values may take another
// kernel, so it gets a margin.
static int64_t bytes_beyond_first(const Input *input, const Input *first)
{
    const bool same_type = input->source->cube.type == first->source->cube.type;
    return least_reading_bytes(input) - least_reading_bytes(first) +
           (same_type ? 0 : plan_margin(input->header.bands));
}

static bool enlist(Pool *pool, const Input *input, int64_t index, Error *error)
{
    Context *context = pool->context;
    const Cubes *cubes = &pool->cubes;
    if (index)
        input_announce(input, context);
    pool->extra_reading = max64(pool->extra_reading, bytes_beyond_first(input, cubes->first));
    const Window wanted = input->selection.bounds;
    const Window shard = share_lines(wanted, cubes->shard.index - 1, cubes->shard.count);
    const Window share = share_lines(shard, context->ranks.rank, context->ranks.size);
    Coverage part = {.path = input->source->cube.path,
                     .read_from_file = input->source->cube.file_count > 0,
                     .wanted = wanted,
                     .covered = wanted};
    pool->items[index] = (PooledCube){share, watch_digest(input->watch)};
    pool->pixels += share.lines * share.samples;
    if (!join_check_pixels(pool->sums, pool->pixels, part.path, error) ||
        !join_header(pool->sums, &input->header, error))
        return false;
    if (cubes->identify && !identify_input(input, context->settings->shard, &part, error))
        return false;
    return watch_add_all(&pool->watch, input->watch, &pool->sums->arena, error) &&
           sums_add_coverage(pool->sums, &part, 1, error);
}

bool pool_enlist(Pool *pool, Context *context, Cubes cubes, Sums *sums, double progress, Error *error)
{
    const int64_t count = 1 + cubes.others.count;
    *pool =
        (Pool){context, cubes, sums, .items = arena_alloc(&sums->arena, count, sizeof(PooledCube), error)};
    bool ok = pool->items;
    for (int64_t i = 0; ok && i < count; i++) {
        Input room;
        const Input *input = open_cube(pool, i, &room, error);
        ok = input && context_go_on(context, progress, error) && enlist(pool, input, i, error);
        input_close(&room);
    }
    return ok && coverage_check_overlap(sums, error);
}

// The files of a remote cube are not watched, so only its header can show a change.
static bool has_changed(const Pool *pool, const Input *input, int64_t index)
{
    const SumsHeader *header = &pool->sums->header;
    bool changed = watch_digest(input->watch) != pool->items[index].digest;
    changed |= input->header.arithmetic == ARITHMETIC_DOUBLE && header->arithmetic == ARITHMETIC_EXACT;
    changed |= headers_difference(header, &input->header) != NULL;
    changed |= !header->rescaled && !headers_share_scaling(header, &input->header);
    return changed || memcmp(&input->selection.bounds, &pool->sums->parts[index].wanted, sizeof(Window)) != 0;
}

const Input *pool_open(const Pool *pool, int64_t index, Input *room, Error *error)
{
    const Input *input = open_cube(pool, index, room, error);
    if (!input || !has_changed(pool, input, index))
        return input;
    watch_check(pool->watch, error); // this names the very file, where it can
    file_changed(pool->sums->parts[index].path, error);
    return NULL;
}
