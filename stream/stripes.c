#include "stream/stripes.h"

#include <string.h>

#define LONG_WRITE (256 * KIB)
#define MOST_BYTES (16 * MIB)

void stripes_plan(Plan *plan, Window bounds, int64_t outputs, int64_t spare_bytes)
{
    const int64_t row_pixels = plan->block_lines * bounds.samples;
    const int64_t row_bytes = OPEN_STRIPES * row_pixels * outputs * (int64_t)sizeof(float);
    const int64_t wanted = min64(divide_up(LONG_WRITE / (int64_t)sizeof(float), row_pixels),
                                 divide_up(bounds.lines, plan->block_lines));
    const int64_t rows = min64(wanted, min64(spare_bytes, MOST_BYTES) / row_bytes);
    if (rows * row_pixels < 2 * plan->block_pixels)
        return;
    plan->stripe_rows = rows;
    plan->host_bytes += rows * row_bytes;
}

bool stripes_init(Stripes *stripes, Sink *sink, const Plan *plan, Grid grid, int64_t outputs, Arena *arena,
                  Error *error)
{
    *stripes = (Stripes){sink, sink && sink->in_memory ? 0 : plan->stripe_rows, outputs, grid,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    const int64_t pixels = stripes->rows * plan->block_lines * grid.window.samples;
    for (StripeSlot *slot = stripes->slots; pixels && slot < stripes->slots + OPEN_STRIPES; slot++) {
        slot->scores = arena_alloc(arena, pixels * outputs, sizeof(float), error);
        if (!slot->scores)
            return false;
    }
    return true;
}

// Returns NULL if the slot was busy when the stripe first asked. No worker waits: all of that stripe's blocks
// then go straight to the sink.
static StripeSlot *slot_for(Stripes *stripes, int64_t number, Window stripe)
{
    StripeSlot *slot = &stripes->slots[number % OPEN_STRIPES];
    pthread_mutex_lock(&stripes->lock);
    if (!slot->number && number > slot->newest) {
        slot->number = number;
        slot->missing = stripe.lines * stripe.samples;
    }
    slot->newest = max64(slot->newest, number);
    const bool held = slot->number == number;
    pthread_mutex_unlock(&stripes->lock);
    return held ? slot : NULL;
}

static void copy_block(const float *from, Window block, float *to, Window stripe, int64_t outputs)
{
    to += (block.line - stripe.line) * stripe.samples + block.sample - stripe.sample;
    for (int64_t output = 0; output < outputs; output++)
        for (int64_t line = 0; line < block.lines; line++)
            memcpy(to + (output * stripe.lines + line) * stripe.samples,
                   from + (output * block.lines + line) * block.samples,
                   (size_t)block.samples * sizeof *from);
}

bool stripes_write(Stripes *stripes, Window block, const float *scores, Error *error)
{
    Sink *sink = stripes->sink;
    if (!stripes->rows)
        return sink->write(sink, block, scores, error);
    const Grid *grid = &stripes->grid;
    const int64_t index = (block.line - grid->line) / grid->lines / stripes->rows;
    const int64_t top = grid_line(grid, index * stripes->rows),
                  end = grid_line(grid, (index + 1) * stripes->rows);
    const Window stripe = {top, end - top, grid->window.sample, grid->window.samples};
    StripeSlot *slot = slot_for(stripes, index + 1, stripe);
    if (!slot)
        return sink->write(sink, block, scores, error);

    copy_block(scores, block, slot->scores, stripe, stripes->outputs);
    pthread_mutex_lock(&stripes->lock);
    slot->missing -= block.lines * block.samples;
    const bool whole = slot->missing == 0;
    pthread_mutex_unlock(&stripes->lock);
    if (!whole)
        return true;
    const bool ok = sink->write(sink, stripe, slot->scores, error);
    pthread_mutex_lock(&stripes->lock);
    slot->number = 0;
    pthread_mutex_unlock(&stripes->lock);
    return ok;
}
