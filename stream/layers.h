// Which pixels are chosen, and the group of each, from masks, label rasters and columns.
#pragma once

#include "stream/layer.h"

enum { NOT_CHOSEN = -1 };
// The groups of local RX: its pixels that may be in a background, and those that are only scored.
enum { GROUP_BACKGROUND, GROUP_SCORED_ONLY, LOCAL_GROUPS };

typedef struct {
    const Layer *items; // each on the cube's grid, in the order of their roles
    int64_t count;
    bool scoring;           // the pass scores its pixels, and does not sum them
    bool local;             // it does both, so LAYER_STATS_EXCLUDE gives GROUP_SCORED_ONLY
    int64_t aligning_bytes; // what it took to lay them on that grid, before any pass
    int64_t column_width;   // 0 unless the groups are columns
    // The groups of this pass: rising labels, or first columns (from 1) that are column_width apart.
    const int64_t *ids;
    int64_t groups;
} Layers;

// The part of `window` that the groups can lie in.
static inline Window layers_columns(const Layers *layers, Window window)
{
    if (!layers->column_width)
        return window;
    const int64_t samples = layers->ids[layers->groups - 1] + layers->column_width - layers->ids[0];
    return window_intersection(window, (Window){window.line, window.lines, layers->ids[0] - 1, samples});
}

// One thread's readers of the layers.
typedef struct LayerReaders LayerReaders;

int64_t layers_bytes(const Layers *layers, int64_t block_pixels);
LayerReaders *layers_open(const Layers *layers, int64_t block_pixels, Error *error);
// Sets each pixel's index into layers->ids, or NOT_CHOSEN.
bool layers_read(LayerReaders *readers, Window window, int32_t *groups, Error *error);
void layers_close(LayerReaders *readers); // takes NULL

// Goes on from `*hash`. Saved sums hold the result, so it must not change.
bool layers_hash(const Layers *layers, uint64_t *hash, Error *error);

// The labels of a layer, rising. Zero and nodata are no label.
bool layer_find_labels(const Layer *classes, int64_t **ids, int64_t *count, Arena *arena, Error *error);

static inline bool layers_have(const Layers *layers, LayerRole role)
{
    bool found = false;
    for (int64_t i = 0; i < layers->count; i++)
        found |= layers->items[i].role == role;
    return found;
}
