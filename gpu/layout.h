// The route that a task takes on a GPU, and where its arrays lie in the card's one allocation.
#pragma once

#include "core/backend.h"
#include "gpu/device.h"

enum { SLOTS = 4 }; // blocks on the card: one being worked on while the next ones arrive

typedef struct {
    Step step;           // the fields that never change
    int64_t entry_bytes; // of step.matrix
    int64_t panel_rows;
    int64_t longest_slice, most_slices, most_pixels; // in a step, padding included

    int64_t block_pixels, buffer_bytes, group_bytes;
    // Offsets in the allocation, which starts with the slots.
    int64_t matrix, products, chunks, centres, groups, end;
} Layout;

// `fp64` takes 8- and 16-bit integers through doubles, and not through int8.
Layout layout_of(const Task *task, const Plan *plan, bool fp64);
