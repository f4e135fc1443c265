// Which pixels are chosen, and the group of each: masks, label rasters and columns.
#pragma once

#include "core/arena.h"
#include "core/cube.h"

enum { LAYER_MASK, LAYER_EXCLUDE, LAYER_CLASSES, LAYER_COUNT };
enum { NOT_CHOSEN = -1, MAX_GROUPS = 1 << 20 };

typedef struct {
    const Source *layers[LAYER_COUNT]; // each the size of the cube, or NULL
    int64_t column_width;              // 0 unless the groups are columns
    // The groups of this pass: rising labels, or first columns (from 1) that are column_width apart.
    const int64_t *ids;
    int64_t groups;
} Choice;

// One thread's readers of the layers.
typedef struct Chooser Chooser;

int64_t chooser_bytes(const Choice *choice, int64_t block_pixels);
Chooser *chooser_open(const Choice *choice, int64_t block_pixels, Error *error);
// Sets each pixel's index into choice->ids, or NOT_CHOSEN.
bool chooser_read(Chooser *chooser, Window window, int32_t *groups, Error *error);
void chooser_close(Chooser *chooser); // takes NULL

// The labels in a one-band raster, rising. Zero, NaN and the raster's ignore value are no label.
bool choice_find_labels(const Source *classes, int64_t **ids, int64_t *count, Arena *arena, Error *error);

// A hash of what a layer says about every pixel, whichever format holds it.
bool choice_hash_layer(const Source *layer, uint64_t *hash, Error *error);

// The index of the first of the rising `ids` that is not below `id`.
int64_t ids_find(const int64_t *ids, int64_t count, int64_t id);
