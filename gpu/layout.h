// The route that a task takes on a GPU, and where its arrays lie in the card's one allocation.
#pragma once

#include "core/backend.h"
#include "gpu/device.h"

// Blocks are copied into one bank of the card's memory while those in the other are multiplied together. A
// call to cuBLAS takes longer than a block's copy, so a call for each block would halve the speed.
enum { BANKS = 2 };

typedef struct {
    const char *name;
    GemmType gemm;
    int64_t entry_bytes, longest_slice; // the size of an entry of step.matrix, and the most pixels in a slice
} RouteTraits;

// One worker's room for inspections, on the card and on the host alike. It starts with a value for each band.
typedef struct {
    int64_t reports, weights, end;
} InspectionRoom;

typedef struct {
    GpuStep step; // with the fields that stay the same for the whole task
    RouteTraits traits;
    int64_t panel_rows;
    bool narrow_panels;                              // they leave out most of the upper triangle
    int64_t pixel_bytes;                             // in step.matrix
    int64_t longest_slice, most_slices, most_pixels; // in a step, padding included

    int worker_buffers; // on the host
    int64_t block_pixels, buffer_bytes, group_bytes;
    int64_t slot_bytes; // a buffer, and after it any values that come from an array on the card
    bool on_card;
    InspectionRoom inspection;
    // A bank holds its blocks, and then any list of their pixels by group.
    int64_t bank_blocks, regrouped_pixels, bank_bytes;
    // Offsets in the allocation, which starts with the banks.
    int64_t matrix, products, chunks, centres, grids, squares, needs_fp64, groups, chosen_bands, inspections,
        end;
} CardLayout;

GpuRoute route_of(const Backend *gpu, const Task *task);
// See Backend.mixes_groups.
bool route_mixes_groups(GpuRoute route, const Task *task);
CardLayout layout_of(GpuRoute route, const Task *task, const Plan *plan);
