// One GPU's share of a run: it copies blocks into its banks, has them multiplied, and hands back the moments.
#pragma once

#include "gpu/launcher.h"
#include "gpu/regroup.h"

// Events after the pacer's: two for each bank, then one for each buffer, and one for each worker's
// inspections.
enum {
    FIRST_BANK_EVENT = PACER_EVENTS,             // its pixels have been multiplied
    FIRST_LIST_EVENT = FIRST_BANK_EVENT + BANKS, // its list by group has been copied
    FIRST_BUFFER_EVENT = FIRST_LIST_EVENT + BANKS
};

// Lines, counted from 1; both 0 for none.
typedef struct {
    int64_t first, last;
} LineRange;

LineRange lines_with(LineRange lines, LineRange more);
LineRange lines_of(Window window);

typedef struct {
    int64_t blocks;
    LineRange lines; // for messages
    StepSlice *runs;
    int64_t run_count;
    uint32_t *list; // on the host, if its pixels are regrouped
} Bank;

// A card's pixels arrive in two banks of its memory, one filling while the other is multiplied. Calls on one
// card must not overlap. One that returns false leaves a fault in `channel`, and the card takes no more work.
typedef struct {
    int index;
    Channel channel;
    Launcher launcher;
    int64_t free_at_start, free_at_flush; // bytes

    CardLayout layout;
    char *memory, *buffers; // on the card, and on the host
    char *inspections;      // on the host
    int workers;
    bool pinned;       // whether the buffers are pinned
    Fault pin_refusal; // why they are not

    Bank banks[BANKS];
    int filling;               // the bank that takes the next block
    int arrival;               // the event of the last copy into it
    Regrouping regrouping;     // of its pixels
    Backlog backlog;           // of the other bank
    int64_t array_band_stride; // of the last block of an array on the card
    int64_t groups, live_bands;
} Card;

// Makes a context on card `index`, which the caller closes if `channel.device` is set.
bool card_start(Card *card, const DeviceCalls *calls, int index, double max_launch_ms);
int64_t card_host_bytes(const CardLayout *layout, int workers);
// Allocates the card's buffers on the host.
bool card_reserve(Card *card, const CardLayout *layout, int64_t groups, int workers, Arena *arena,
                  Error *error);
// Allocates on the card and runs one step, so that whatever cuBLAS refuses or allocates late fails here.
// After FAULT_MEMORY or FAULT_NO_INT8, the card may be closed and opened with another layout.
bool card_open(Card *card);
void card_close(Card *card);

bool card_begin(Card *card, const Projection *projections, int64_t groups);
// Writes each pixel's group into the block, on routes that need it there. Call it before card_add. It may
// overlap other calls.
void card_tag_pixels(const Card *card, const Block *block);
// Queues a block. Its buffer is in use until `event`, by when it also holds any scores.
bool card_add(Card *card, const Block *block, int event);
// Merges each group into `totals`, and starts from nothing again.
bool card_flush(Card *card, Moments *totals);
