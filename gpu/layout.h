// The route that a task takes on a GPU, and where its arrays lie in the card's one allocation.
#pragma once

#include "core/backend.h"
#include "gpu/device.h"

// Blocks gather on the card in a bank, and are worked on together while the next bank fills. A call to cuBLAS
// takes the host longer than a block takes to cross the bus, so one for each block would halve the speed.
enum { BANKS = 2, MOST_BANK_BLOCKS = 16 };

typedef struct {
    Step step;           // the fields that never change
    int64_t entry_bytes; // of step.matrix
    int64_t panel_rows;
    int64_t longest_slice, most_slices, most_pixels; // in a step, padding included

    int64_t bank_blocks, block_pixels, buffer_bytes, group_bytes;
    // Offsets in the allocation, which starts with the banks.
    int64_t matrix, products, chunks, centres, groups, end;
} Layout;

// `fp64` takes 8- and 16-bit integers through doubles, and not through int8.
Layout layout_of(const Task *task, const Plan *plan, bool fp64);
