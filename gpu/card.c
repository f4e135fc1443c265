#include "gpu/card.h"

#include <stdio.h>
#include <string.h>

static bool is_centred(const Step *step)
{
    return step->route == ROUTE_DOUBLE || step->route == ROUTE_SINGLE;
}

static int64_t cost_of(const Step *step)
{
    return (int64_t)step->slice_count * (step->length + SLICE_COST);
}

static bool launch(Card *card, Stage stage, Fault *fault)
{
    static const char *const names[] = {"the mean stage", "the mean stage", "converting pixels",
                                        "the covariance stage", "scoring pixels"};
    card->stage = names[stage];
    return card->calls->launch(card->device, stage, &card->step, fault);
}

static bool multiply_panel(Card *card, Fault *fault)
{
    const Step *step = &card->step;
    const int64_t band_entries = (int64_t)step->digits * step->length,
                  slice_entries = step->side * band_entries;
    const Gemm gemm = {.type = step->route == ROUTE_INT8     ? GEMM_INT8
                               : step->route == ROUTE_SINGLE ? GEMM_FLOAT
                                                             : GEMM_DOUBLE,
                       .transpose_a = true,
                       .m = (step->panel_first + step->panel_rows) * step->digits,
                       .n = step->panel_rows * step->digits,
                       .k = step->length,
                       .batch = step->slice_count,
                       .a = step->matrix,
                       .b = (const char *)step->matrix +
                            step->panel_first * band_entries * card->layout.entry_bytes,
                       .c = step->products,
                       .a_lead = step->length,
                       .b_lead = step->length,
                       .a_stride = slice_entries,
                       .b_stride = slice_entries};
    card->stage = "the covariance stage";
    return card->calls->gemm(card->device, &gemm, fault);
}

static bool sum_step(Card *card, Fault *fault)
{
    Step *step = &card->step;
    if (!pacer_start(&card->pacer, fault) ||
        (is_centred(step) && !(launch(card, STAGE_SUM, fault) && launch(card, STAGE_MEANS, fault))) ||
        !launch(card, STAGE_GATHER, fault))
        return false;
    // From the bottom of the triangle, so that the widest panel comes first and is a whole one.
    for (int32_t end = step->side; end > 0; end = step->panel_first) {
        step->panel_rows = (int32_t)min64(card->layout.panel_rows, end);
        step->panel_first = end - step->panel_rows;
        if ((end < step->side && !pacer_start(&card->pacer, fault)) || !multiply_panel(card, fault) ||
            !launch(card, STAGE_FOLD, fault) ||
            !pacer_stop(&card->pacer, cost_of(step), end == step->side, fault))
            return false;
    }
    return true;
}

// One batch takes slices for as long as their groups rise evenly: those of one group, or one of each column.
static bool multiply_weights(Card *card, Fault *fault)
{
    const Step *step = &card->step;
    const StepSlice *slices = step->slices;
    card->stage = "projecting pixels";
    for (int first = 0, end; first < step->slice_count; first = end) {
        const int64_t rise =
            first + 1 < step->slice_count ? slices[first + 1].group - slices[first].group : 0;
        for (end = first + 1; end < step->slice_count && slices[end].group - slices[end - 1].group == rise;)
            end++;
        const Gemm gemm = {.type = GEMM_DOUBLE,
                           .m = step->length,
                           .n = step->rows,
                           .k = step->bands,
                           .batch = end - first,
                           .a = (const double *)step->matrix + (int64_t)first * step->side * step->length,
                           .b = step->models + slices[first].group * model_size(step) +
                                2 * (int64_t)step->bands,
                           .c = (double *)step->products + (int64_t)first * step->rows * step->length,
                           .a_lead = step->length,
                           .b_lead = step->bands,
                           .a_stride = (int64_t)step->side * step->length,
                           .b_stride = rise * model_size(step)};
        if (!card->calls->gemm(card->device, &gemm, fault))
            return false;
    }
    return true;
}

static bool run_step(Card *card, Fault *fault)
{
    if (card->step.route != ROUTE_PROJECT)
        return sum_step(card, fault);
    return pacer_start(&card->pacer, fault) && launch(card, STAGE_GATHER, fault) &&
           multiply_weights(card, fault) && launch(card, STAGE_SCORE, fault) &&
           pacer_stop(&card->pacer, cost_of(&card->step), true, fault);
}

// Cuts a typical run into even slices. Few lengths come up, as cuBLAS may load a kernel for each.
static int32_t slice_length(const Card *card, int64_t run_pixels)
{
    const int64_t allowed = card->pacer.allowed - SLICE_COST, spare = is_centred(&card->step);
    const int64_t most =
        min64(card->layout.longest_slice, allowed >= 128 ? allowed / 128 * 128 : allowed / 16 * 16);
    const int64_t even = divide_up(run_pixels, divide_up(run_pixels, most - spare)) + spare;
    return (int32_t)round_up(even, even > 128 ? 128 : SHORTEST_SLICE);
}

static bool run_waiting(Card *card, Fault *fault)
{
    Step *step = &card->step;
    const Layout *layout = &card->layout;
    StepSlice *const end = card->waiting + card->waiting_count;
    int64_t pixels = 0;
    for (const StepSlice *run = card->waiting; run < end; run++)
        pixels += run->count;
    for (StepSlice *run = card->waiting; run < end;) {
        step->length = slice_length(card, divide_up(pixels, card->waiting_count));
        const int64_t most = min64(min64(layout->most_slices, layout->most_pixels / step->length),
                                   card->pacer.allowed / (step->length + SLICE_COST));
        for (step->slice_count = 0; step->slice_count < most && run < end; step->slice_count++) {
            StepSlice *slice = &step->slices[step->slice_count];
            *slice = *run;
            slice->count = (int32_t)min64(step->length - is_centred(step), run->count);
            slice->before = card->counts[run->group];
            card->counts[run->group] += slice->count;
            run->first += (uint32_t)slice->count;
            run->count -= slice->count;
            run += run->count == 0;
        }
        if (!run_step(card, fault))
            return false;
    }
    card->waiting_count = 0;
    return true;
}

// The block's own event then says that its scores are there.
static bool return_scores(Card *card, const Block *block, Fault *fault)
{
    const int64_t bytes =
        block->pixel_count * stage_extent(STAGE_SCORE, &card->step).y * (int64_t)sizeof(float);
    card->stage = "reading scores back";
    return card->calls->download(card->device, block->scores, card->step.scores, bytes, fault) &&
           card->calls->record(card->device, QUEUE_COMPUTE, card->arrival, fault);
}

// Queues the work on the bank, and moves to the other. A projection's bank has the one block `scored`.
static bool close_bank(Card *card, const Block *scored, Fault *fault)
{
    if (!card->blocks)
        return true;
    const int bank_free = PACER_EVENTS + card->bank;
    card->bank = (card->bank + 1) % BANKS;
    card->blocks = 0;
    return card->calls->hold(card->device, QUEUE_COMPUTE, card->arrival, fault) && run_waiting(card, fault) &&
           (!scored || return_scores(card, scored, fault)) &&
           card->calls->record(card->device, QUEUE_COMPUTE, bank_free, fault);
}

static bool clear_groups(Card *card, Fault *fault)
{
    memset(card->counts, 0, (size_t)card->groups * sizeof *card->counts);
    card->waiting_count = 0;
    card->stage = "clearing the sums";
    return card->calls->zero(card->device, card->memory + card->layout.groups,
                             card->groups * card->layout.group_bytes, fault);
}

bool card_open(Card *card, const Layout *layout, int buffers, Fault *fault)
{
    card->layout = *layout;
    card->stage = "setting up";
    if (!card->calls->prepare(card->device, FIRST_BUFFER_EVENT + buffers, fault) ||
        !(card->memory = card->calls->allocate(card->device, MEMORY_DEVICE, layout->end, fault)))
        return false;
    Step *step = &card->step;
    *step = layout->step;
    step->matrix = card->memory + layout->matrix;
    step->products = card->memory + layout->products;
    step->chunks = (void *)(card->memory + layout->chunks);
    step->centres = (void *)(card->memory + layout->centres);
    step->cells = (void *)(card->memory + layout->groups);
    step->models = (void *)(card->memory + layout->groups);
    card->pacer.calls = card->calls;
    card->pacer.device = card->device;
    const int64_t products = step->side * (step->rows ? step->rows : layout->panel_rows);
    pacer_reset(&card->pacer, products);

    // Zeros serve as both the values and the list of pixels.
    step->slots = (void *)card->memory;
    step->scores = (void *)(card->memory + layout->buffer_bytes);
    card->groups = 1;
    if (!card->calls->zero(card->device, card->memory, layout->buffer_bytes, fault) ||
        !clear_groups(card, fault))
        return false;
    while (card->waiting_count < layout->bank_blocks)
        card->waiting[card->waiting_count++] =
            (StepSlice){.count = (int32_t)min64(layout->longest_slice, layout->block_pixels)};
    const bool ok = run_waiting(card, fault) && card->calls->finish(card->device, fault);
    pacer_reset(&card->pacer, products);
    return ok;
}

void card_close(Card *card)
{
    if (card->memory)
        card->calls->release(card->device, MEMORY_DEVICE, card->memory);
    card->memory = NULL;
}

static bool upload_doubles(const Card *card, int64_t at, const double *values, int64_t count, Fault *fault)
{
    double *models = (void *)(card->memory + card->layout.groups);
    return !values ||
           card->calls->upload(card->device, models + at, values, count * (int64_t)sizeof *values, fault);
}

bool card_begin(Card *card, const Projection *projections, int64_t groups, Fault *fault)
{
    card->groups = groups;
    card->live_bands = card->blocks = 0;
    card->pacer.longest_ms = 0;
    memset(card->in_slot, 0, sizeof card->in_slot);
    if (!clear_groups(card, fault) || !card->calls->finish(card->device, fault))
        return false;
    if (!projections)
        return true;
    card->stage = "copying weights";
    const int64_t bands = card->step.bands;
    for (int64_t group = 0, at = 0; group < groups; group++, at += model_size(&card->step))
        if (!upload_doubles(card, at, projections[group].mean, bands, fault) ||
            !upload_doubles(card, at + bands, projections[group].direction, bands, fault) ||
            !upload_doubles(card, at + 2 * bands, projections[group].weights, bands * card->step.rows, fault))
            return false;
    return card->calls->finish(card->device, fault);
}

bool card_add(Card *card, const Block *block, int event, Fault *fault)
{
    const DeviceCalls *calls = card->calls;
    Step *step = &card->step;
    // As moments_admit does.
    if (block->live_bands < card->live_bands)
        return true;
    if (card->live_bands && block->live_bands > card->live_bands && !clear_groups(card, fault))
        return false;
    card->live_bands = block->live_bands;

    const int64_t slot = card->bank * card->layout.bank_blocks + card->blocks,
                  start = slot * card->layout.buffer_bytes;
    const char *buffer = block->values;
    card->in_slot[slot] = block->window;
    card->arrival = event;
    card->stage = "copying pixels to the card";
    if ((card->blocks++ == 0 && !calls->hold(card->device, QUEUE_COPY, PACER_EVENTS + card->bank, fault)) ||
        !calls->upload(card->device, card->memory + start, buffer,
                       (const char *)(block->pixels + block->pixel_count) - buffer, fault) ||
        !calls->record(card->device, QUEUE_COPY, event, fault))
        return false;
    step->list_start = (uint32_t)((start + ((const char *)block->pixels - buffer)) / 4);
    step->scores = (void *)(card->memory + start + ((const char *)block->scores - buffer));
    for (const Run *run = block->runs; run < block->runs + block->run_count; run++)
        card->waiting[card->waiting_count++] = (StepSlice){.block = (uint32_t)(start / 4),
                                                           .first = step->list_start + (uint32_t)run->first,
                                                           .count = (int32_t)run->count,
                                                           .group = (int32_t)run->group,
                                                           .band_stride = (int32_t)block->strides.band,
                                                           .neighbour = (int32_t)block->neighbour};
    if (card->blocks < card->layout.bank_blocks)
        return true;
    return close_bank(card, step->route == ROUTE_PROJECT ? block : NULL, fault);
}

bool card_flush(Card *card, Moments *totals, Moments *spare, Fault *fault)
{
    if (!close_bank(card, NULL, fault) || !card->calls->finish(card->device, fault) ||
        !pacer_collect(&card->pacer, fault))
        return false;
    if (card->step.route == ROUTE_PROJECT)
        return true;
    card->stage = "reading the sums back";
    const int64_t bytes = card->layout.group_bytes;
    for (int64_t group = 0; group < card->groups; group++) {
        if (!card->counts[group])
            continue;
        if (!card->calls->download(card->device, spare->cells,
                                   card->memory + card->layout.groups + group * bytes, bytes, fault) ||
            !card->calls->finish(card->device, fault))
            return false;
        // The card counts by the same multiplication as it sums, so this finds a launch that was lost.
        if (moments_count(spare) != card->counts[group]) {
            *fault = (Fault){FAULT_OTHER, "the card's count of pixels is not the number sent"};
            return false;
        }
        spare->live_bands = card->live_bands;
        moments_shift(spare, card->step.bias);
        moments_merge(&totals[group], spare);
    }
    return clear_groups(card, fault);
}
