// Fits strips of columns into the budget.
#pragma once

#include "stream/plan.h"
#include "stream/strip.h"

// Work that takes one group at a time on each thread. Unless the groups are columns, they all lie in one
// strip.
typedef struct {
    PlanRequest request;  // as for reading them in blocks; its works are not used
    Strip strip;          // with no room for pixels yet
    Window window;        // the lines and samples that are wanted
    int64_t thread_bytes; // that each thread takes
    int64_t pixel_bytes;  // that are kept for each pixel of a strip, beside its values
} StripRequest;

typedef struct {
    int threads;
    int64_t groups, turn_groups; // in a strip, and in a turn
    int64_t samples;             // of a strip
    int64_t strips;
    int64_t readings;      // of the whole window, that all the strips together amount to
    int64_t reading_bytes; // the budget for filling a strip
    int64_t host_bytes;
} StripPlan;

// The columns that a group can lie in.
static inline int64_t strip_group_samples(const Layers *layers, Window window)
{
    return layers->column_width ? min64(layers->column_width, window.samples) : window.samples;
}

// Returns false if not even one group fits. `host_bytes` is then the least that would do.
bool strip_plan_make(const StripRequest *request, StripPlan *plan);

// What filling a strip with `window` asks of plan_make.
PlanRequest strip_plan_reading(const PlanRequest *request, Strip *strip, Window window, int64_t budget);
