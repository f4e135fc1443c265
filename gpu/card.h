// One GPU's share of a run: it queues each block's copy and launches, and hands back the moments.
#pragma once

#include "gpu/layout.h"
#include "gpu/pacer.h"

// Events after the pacer's: one for each bank, then one for each of the caller's buffers.
enum { FIRST_BUFFER_EVENT = PACER_EVENTS + BANKS };

// The caller sets `calls`, `device` and the pacer's limit, and keeps calls from overlapping.
typedef struct {
    const DeviceCalls *calls;
    Device *device;
    Pacer pacer;
    const char *stage; // what the card was last asked to do, for messages

    Layout layout;
    Step step;
    char *memory;
    int bank, blocks; // being filled, and how far
    int arrival;      // the event of the last block's copy
    Window in_slot[BANKS * MOST_BANK_BLOCKS];

    int64_t groups, live_bands;
    // The caller provides these two.
    int64_t *counts;    // for each group
    StepSlice *waiting; // the bank's runs, not yet cut into slices: room for every group in every block
    int64_t waiting_count;
} Card;

// Allocates, and runs one step, so that whatever cuBLAS loads or allocates late fails here.
bool card_open(Card *card, const Layout *layout, int buffers, Fault *fault);
void card_close(Card *card);

bool card_begin(Card *card, const Projection *projections, int64_t groups, Fault *fault);
// The block's buffer is in use until `event`, by when it also has any scores.
bool card_add(Card *card, const Block *block, int event, Fault *fault);
// Merges each group into `totals`, by way of `spare`, and starts from nothing again.
bool card_flush(Card *card, Moments *totals, Moments *spare, Fault *fault);
