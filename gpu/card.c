#include "gpu/card.h"

#include "base/pages.h"
#include "gpu/card_array.h"
#include "gpu/readback.h"

#include <stdlib.h>
#include <string.h>

#define MOST_TRIAL_RUNS 16

LineRange lines_with(LineRange lines, LineRange more)
{
    if (!lines.last || !more.last)
        return lines.last ? lines : more;
    return (LineRange){min64(lines.first, more.first), max64(lines.last, more.last)};
}

LineRange lines_of(Window window)
{
    return (LineRange){window.line + 1, window.line + window.lines};
}

static int other_bank(const Card *card)
{
    return (card->filling + 1) % BANKS;
}

static void work_off_backlog(Card *card, int64_t most_steps)
{
    Backlog *backlog = &card->backlog;
    for (int64_t i = 0; i < most_steps && backlog->next < backlog->end; i++) {
        launcher_step(&card->launcher, backlog);
        // A projection's bank is free once its scores have left.
        if (backlog->next == backlog->end && !is_projection(card->layout.step.route))
            CALL(&card->channel, record, QUEUE_COMPUTE, FIRST_BANK_EVENT + other_bank(card));
    }
}

static void send_regrouped_list(Card *card)
{
    const CardLayout *layout = &card->layout;
    Channel *channel = &card->channel;
    Bank *bank = &card->banks[card->filling];
    const int64_t start = card->filling * layout->bank_bytes;
    const int64_t list = start + layout->bank_blocks * layout->buffer_bytes;
    const int64_t bytes = card->regrouping.count * (int64_t)sizeof *bank->list;
    card->arrival = FIRST_LIST_EVENT + card->filling;
    CALL(channel, wait, card->arrival); // until the bank's last list has left the host
    if (channel->failed)
        return;
    const StepSlice place = {.block = (uint32_t)(start / 4), .first = (uint32_t)(list / 4)};
    bank->run_count = regroup_finish(&card->regrouping, card->groups, place, bank->list, bank->runs);
    CALL(channel, upload, QUEUE_COPY, card->memory + list, bank->list, bytes);
    CALL(channel, record, QUEUE_COPY, card->arrival);
}

// The bank's pixels become the backlog, and the other bank takes the next blocks.
static void close_bank(Card *card)
{
    Bank *bank = &card->banks[card->filling];
    work_off_backlog(card, INT64_MAX);
    if (!bank->blocks)
        return;
    if (card->regrouping.count)
        send_regrouped_list(card);
    CALL(&card->channel, hold, QUEUE_COMPUTE, card->arrival);
    card->backlog = backlog_of(bank->runs, bank->run_count);
    bank->blocks = bank->run_count = 0;
    card->filling = other_bank(card);
}

static void clear_groups(Card *card)
{
    work_off_backlog(card, INT64_MAX); // or its bank would never be free again
    memset(card->launcher.counts, 0, (size_t)card->groups * sizeof *card->launcher.counts);
    card->banks[card->filling].run_count = 0;
    regroup_clear(&card->regrouping);
    channel_note(&card->channel, "clearing the sums");
    CALL(&card->channel, zero, card->memory + card->layout.groups, card->groups * card->layout.group_bytes);
}

bool card_start(Card *card, const DeviceCalls *calls, int index, double max_launch_ms)
{
    *card = (Card){index, .channel = {calls, .doing = "starting"}};
    Channel *channel = &card->channel;
    channel->device = calls->open(index, &channel->fault);
    channel->failed = !channel->device;
    card->launcher =
        (Launcher){channel, &card->layout, .pacer = {calls, channel->device, .limit_ms = max_launch_ms}};
    CALL(channel, free_bytes, &card->free_at_start);
    return !channel->failed;
}

// The moments come back through the workers' buffers, which therefore hold at least one group's.
static int64_t buffers_bytes(const CardLayout *layout, int workers)
{
    const int64_t bytes = layout->buffer_bytes * layout->worker_buffers * workers;
    return is_projection(layout->step.route) ? bytes : max64(bytes, round_up(layout->group_bytes, 64));
}

static int64_t pinned_bytes(const CardLayout *layout, int workers)
{
    return buffers_bytes(layout, workers) + BANKS * layout->regrouped_pixels * (int64_t)sizeof(uint32_t) +
           workers * layout->inspection.end;
}

int64_t card_host_bytes(const CardLayout *layout, int workers)
{
    return pinned_bytes(layout, workers) + regroup_bytes(layout->regrouped_pixels);
}

bool card_reserve(Card *card, const CardLayout *layout, int64_t groups, int workers, Arena *arena,
                  Error *error)
{
    card->layout = *layout;
    card->workers = workers;
    card->channel.doing = "setting up";
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE, (size_t)pinned_bytes(layout, workers)) != 0)
        return FAIL(error, STATUS_MEMORY, "gpu:%d could not allocate host memory", card->index);
    pages_prefer_huge(memory, pinned_bytes(layout, workers));
    card->buffers = memory;
    uint32_t *lists = (void *)(card->buffers + buffers_bytes(layout, workers));
    card->inspections = (char *)(lists + BANKS * layout->regrouped_pixels);
    const int64_t most_runs = layout->regrouped_pixels ? groups : groups * layout->bank_blocks;
    for (int i = 0; i < BANKS; i++)
        card->banks[i] = (Bank){.runs = arena_alloc(arena, most_runs, sizeof(StepSlice), error),
                                .list = lists + i * layout->regrouped_pixels};
    card->backlog = (Backlog){0};
    card->launcher.counts = arena_alloc(arena, groups, sizeof *card->launcher.counts, error);
    return !error->status && regroup_init(&card->regrouping, layout->regrouped_pixels, arena, error);
}

// Runs one trial step, which reads zeros as both its values and its list of pixels.
static void run_trial(Card *card)
{
    const CardLayout *layout = &card->layout;
    card->launcher.step.scores = (void *)(card->memory + layout->bank_bytes);
    card->groups = 1;
    CALL(&card->channel, zero, card->memory, layout->buffer_bytes);
    clear_groups(card);
    StepSlice runs[MOST_TRIAL_RUNS];
    const int64_t count = min64(layout->bank_blocks, MOST_TRIAL_RUNS);
    for (int64_t i = 0; i < count; i++)
        runs[i] = (StepSlice){.count = (int32_t)min64(layout->longest_slice, layout->block_pixels)};
    for (Backlog backlog = backlog_of(runs, count); backlog.next < backlog.end;)
        launcher_step(&card->launcher, &backlog);
}

bool card_open(Card *card)
{
    const CardLayout *layout = &card->layout;
    Channel *channel = &card->channel;
    if (channel->fault.kind == FAULT_MEMORY || channel->fault.kind == FAULT_NO_INT8)
        channel->failed = false;
    // If the cause of a refusal is a broken card, the next call says so.
    card->pinned = channel->calls->pin(channel->device, card->buffers, pinned_bytes(layout, card->workers),
                                       &card->pin_refusal);
    CALL(channel, prepare, FIRST_BUFFER_EVENT + card->workers * (layout->worker_buffers + 1));
    card->memory =
        channel->failed ? NULL : channel->calls->allocate(channel->device, layout->end, &channel->fault);
    channel->failed = !card->memory;
    if (!card->memory)
        return false;
    launcher_place(&card->launcher, card->memory);
    launcher_reset_pace(&card->launcher);
    run_trial(card);
    channel_finish(channel);
    launcher_reset_pace(&card->launcher);
    return !channel->failed;
}

void card_close(Card *card)
{
    const Channel *channel = &card->channel;
    channel->calls->finish(channel->device, &(Fault){0}); // any fault has been reported
    if (card->memory)
        channel->calls->release(channel->device, card->memory);
    if (card->pinned)
        channel->calls->unpin(channel->device, card->buffers);
    free(card->buffers);
    card->memory = card->buffers = NULL;
    card->pinned = false;
}

static void upload_doubles(Card *card, int64_t at, const double *values, int64_t count)
{
    double *models = (void *)(card->memory + card->layout.groups);
    CALL(&card->channel, upload, QUEUE_COPY, models + at, values, count * (int64_t)sizeof *values);
}

bool card_begin(Card *card, const Projection *projections, int64_t groups)
{
    GpuStep *step = &card->launcher.step;
    card->groups = groups;
    card->live_bands = 0;
    card->backlog = (Backlog){0};
    card->launcher.pacer.longest_ms = 0;
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        card->launcher.followed[queue] = NULL;
    step->tagged = step->route == ROUTE_FEW_ROWS && groups > 1;
    for (Bank *bank = card->banks; bank < card->banks + BANKS; bank++)
        *bank = (Bank){.runs = bank->runs, .list = bank->list};
    clear_groups(card);
    if (!channel_finish(&card->channel) || !projections)
        return !card->channel.failed;
    channel_note(&card->channel, "copying weights");
    // A projection's arrays lie together, as projection_at puts them.
    for (int64_t group = 0; group < groups; group++)
        upload_doubles(card, group * model_size(step), projections[group].mean, model_size(step));
    return channel_finish(&card->channel);
}

void card_tag_pixels(const Card *card, const Block *block)
{
    if (!card->launcher.step.tagged)
        return;
    for (const Run *run = block->runs; run < block->runs + block->run_count; run++) {
        const int32_t group = (int32_t)run->group;
        for (int64_t i = run->first; i < run->first + run->count; i++)
            memcpy(block->scores + i * output_count(&card->layout.step), &group, sizeof group);
    }
}

static int64_t score_bytes(const Card *card, const Block *block)
{
    return block->pixel_count * output_count(&card->layout.step) * (int64_t)sizeof(float);
}

// Returns where in the card's memory the block will be.
static int64_t send_block(Card *card, const Block *block, int event)
{
    Channel *channel = &card->channel;
    Bank *bank = &card->banks[card->filling];
    const int64_t start = card->filling * card->layout.bank_bytes + bank->blocks * card->layout.slot_bytes;
    channel_note(channel, "copying pixels to the card");
    if (bank->blocks == 0) {
        CALL(channel, hold, QUEUE_COPY, FIRST_BANK_EVENT + card->filling);
        bank->lines = (LineRange){0};
    }
    bank->blocks++;
    bank->lines = lines_with(bank->lines, lines_of(block->window));
    const char *end = card->launcher.step.tagged ? (const char *)block->scores + score_bytes(card, block)
                                                 : (const char *)(block->pixels + block->pixel_count);
    CALL(channel, upload, QUEUE_COPY, card->memory + start, block->values, end - (const char *)block->values);
    if (card->layout.on_card)
        card->array_band_stride =
            card_read_array(&card->launcher, block, card->memory + start + card->layout.buffer_bytes);
    CALL(channel, record, QUEUE_COPY, event);
    card->arrival = event;
    return start;
}

// Where the block's own list lies on the card, in 32-bit words.
static uint32_t list_start(const Block *block, int64_t start)
{
    return (uint32_t)((start + ((const char *)block->pixels - (const char *)block->values)) / 4);
}

static void append_run(Card *card, const Block *block, int64_t start, Run run)
{
    Bank *bank = &card->banks[card->filling];
    const bool on_card = card->layout.on_card;
    bank->runs[bank->run_count++] =
        (StepSlice){.block = on_card ? 0 : (uint32_t)(start / 4),
                    .first = list_start(block, start) + (uint32_t)run.first,
                    .count = (int32_t)run.count,
                    .group = (int32_t)run.group,
                    .band_stride = (int32_t)(on_card ? card->array_band_stride : block->strides.band),
                    .neighbour = (int32_t)block->neighbour};
}

static void list_block(Card *card, const Block *block, int64_t start)
{
    const CardLayout *layout = &card->layout;
    if (layout->regrouped_pixels)
        regroup_add(&card->regrouping, block, start % layout->bank_bytes / type_bytes(layout->step.type));
    else if (layout->step.route == ROUTE_FEW_ROWS)
        append_run(card, block, start, (Run){.count = block->pixel_count});
    else
        for (int64_t i = 0; i < block->run_count; i++)
            append_run(card, block, start, block->runs[i]);
}

static void score_block(Card *card, const Block *block, int64_t start, int event)
{
    Channel *channel = &card->channel;
    GpuStep *step = &card->launcher.step;
    step->list_start = list_start(block, start);
    step->scores =
        (void *)(card->memory + start + ((const char *)block->scores - (const char *)block->values));
    close_bank(card);
    work_off_backlog(card, INT64_MAX);
    channel_note(channel, "reading scores back");
    if (!block->raster.array || block->fetches_scores)
        CALL(channel, download, QUEUE_COMPUTE, block->scores, step->scores, score_bytes(card, block));
    if (block->raster.array)
        card_place_scores(&card->launcher, block);
    CALL(channel, record, QUEUE_COMPUTE, event); // again, so that it also stands for the scores
    CALL(channel, record, QUEUE_COMPUTE, FIRST_BANK_EVENT + other_bank(card));
}

bool card_add(Card *card, const Block *block, int event)
{
    if (block->raster.array)
        card_blank_raster(&card->launcher, block);
    // Only the blocks with the most live bands count: see moments_admit.
    if (card->channel.failed || !block->pixel_count || block->live_bands < card->live_bands)
        return !card->channel.failed;
    if (card->live_bands && block->live_bands > card->live_bands)
        clear_groups(card);
    card->live_bands = block->live_bands;
    if (!regroup_admits(&card->regrouping, block))
        close_bank(card);

    const int64_t start = send_block(card, block, event);
    list_block(card, block, start);
    if (is_projection(card->layout.step.route))
        score_block(card, block, start, event);
    else if (card->banks[card->filling].blocks == card->layout.bank_blocks)
        close_bank(card);
    // No copy can be queued while a step is being queued, so a full bank's steps are spread over the blocks
    // that follow.
    work_off_backlog(card, card->layout.on_card ? INT64_MAX : 1);
    return !card->channel.failed;
}

static void merge_groups(Card *card, Moments *totals)
{
    const CardLayout *layout = &card->layout;
    const int64_t room = buffers_bytes(layout, card->workers) / layout->group_bytes;
    const Readback readback = {.channel = &card->channel,
                               .cells = card->memory + layout->groups,
                               .counts = card->launcher.counts,
                               .groups = card->groups,
                               .live_bands = card->live_bands,
                               .bias = layout->step.bias,
                               .threads = (int)min64(card->workers, room),
                               .room = card->buffers,
                               .first_event = FIRST_BUFFER_EVENT};
    readback_merge(&readback, totals);
    clear_groups(card);
}

bool card_flush(Card *card, Moments *totals)
{
    Channel *channel = &card->channel;
    close_bank(card);
    work_off_backlog(card, INT64_MAX);
    channel->failed = !channel_finish(channel) || !pacer_collect(&card->launcher.pacer, &channel->fault);
    if (!is_projection(card->layout.step.route))
        merge_groups(card, totals);
    // Asking for the free memory would take a good part of a small call on an array.
    if (card->layout.on_card)
        card->free_at_flush = card->free_at_start;
    else
        CALL(channel, free_bytes, &card->free_at_flush);
    return !channel->failed;
}
