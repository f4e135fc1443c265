// Cuts runs of pixels that are on the card into steps, and queues each step's launches.
#pragma once

#include "gpu/channel.h"
#include "gpu/layout.h"
#include "gpu/pacer.h"

typedef struct {
    Channel *channel;
    const CardLayout *layout;
    Pacer pacer;
    GpuStep step;
    char *memory;    // the card's allocation
    int64_t *counts; // the pixels queued so far, for each group
    // For each queue, the array whose stream it has waited for since card_begin, or NULL.
    const CardArray *followed[QUEUE_COUNT];
} Launcher;

// The runs that no step has taken yet.
typedef struct {
    StepSlice *next, *end;
    int64_t mean_count; // of all the runs
} Backlog;

Backlog backlog_of(StepSlice *runs, int64_t count);

// Points the step at the card's allocation.
void launcher_place(Launcher *launcher, char *memory);
// Forgets how fast the card has been.
void launcher_reset_pace(Launcher *launcher);
// Queues one step, from the front of a backlog that is not empty.
void launcher_step(Launcher *launcher, Backlog *backlog);
