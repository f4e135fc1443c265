// Joins blocks of scores into stripes of whole lines on their way to a sink. A file takes one write at a
// time, and a write for each band of each block would take longer than the projection.
#pragma once

#include "core/sink.h"
#include "stream/grid.h"

#include <pthread.h>

enum { OPEN_STRIPES = 4 };

typedef struct {
    int64_t number;  // the stripe in it, counted from 1; 0 for none
    int64_t missing; // of its pixels
    int64_t newest;  // the furthest stripe that has asked for it
    float *scores;
} StripeSlot;

typedef struct {
    Sink *sink;
    int64_t rows, outputs; // of blocks in a stripe, and of each pixel
    Grid grid;
    pthread_mutex_t lock;
    StripeSlot slots[OPEN_STRIPES];
} Stripes;

// Sets plan->stripe_rows if stripes would help, and adds up to `spare_bytes` to the plan for them.
void stripes_plan(Plan *plan, Window bounds, int64_t outputs, int64_t spare_bytes);

bool stripes_init(Stripes *stripes, Sink *sink, const Plan *plan, Grid grid, int64_t outputs, Arena *arena,
                  Error *error);

// Takes each block of the grid once. A stripe is passed on with its last block, so nothing is left to finish.
bool stripes_write(Stripes *stripes, Window block, const float *scores, Error *error);
