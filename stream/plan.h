// Turns the memory budgets into workers, a block shape and groups per pass.
#pragma once

#include "stream/stream.h"

#define DEFAULT_HOST_BYTES (128 * MIB)
#define DEFAULT_DEVICE_BYTES (512 * MIB)
#define DEFAULT_ARRAY_BYTES GIB // on the device, for an array that lies there
#define SMALLEST_BLOCK 16       // pixels
#define MOST_COLUMN_STRIPS 6
#define GROUPED_BUDGET (1536 * MIB) // holds a matrix for each of 600 columns of 425 bands

// The pixels of one group that a block is meant to have: at best, and for columns at least.
enum { GROUP_RUN_PIXELS = 1024, COLUMN_RUN_PIXELS = 384 };

// What the caller keeps on the host during a pass, beside the stream and the back end.
typedef struct {
    int64_t fixed, per_group; // bytes
} Reserve;

typedef struct {
    Selection selection; // with all the groups
    Works works;
    int threads;
    int64_t least_groups; // that must fit in one pass
    Reserve reserve;
    Footprint budget;    // as the user gave it; 0 for the default
    Footprint available; // what the machine has to give; 0 if unknown
    int retreats;        // how often an allocation has failed; each halves the plan
} PlanRequest;

// The task that chooses the device and the shape of the blocks.
static inline const Task *plan_task(const PlanRequest *request)
{
    return &request->works.items[0]->task;
}

// A worker may need this much more memory for one task, such as scoring, than for another, such as summing.
static inline int64_t plan_margin(int64_t bands)
{
    return MIB + 10 * KIB * bands;
}

// The memory of the smallest plan that there is.
Footprint plan_least(const PlanRequest *request, const Backend *backend);

// Too small a budget is STATUS_OPTIONS, and too little available is STATUS_MEMORY. Both name the minimum.
bool plan_make(const PlanRequest *request, const Backend *backend, Plan *plan, Error *error);
