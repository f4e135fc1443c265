// Lays a mask or a raster of labels on the grid of a cube, by nearest neighbour.
#pragma once

#include "stream/layer.h"

typedef struct {
    Source *source;  // one band on the cube's grid, in a temporary file
    int64_t covered; // pixels within the bounds that the layer reaches
    int64_t marked;  // those of them that are not 0
    int64_t bytes;   // the memory that aligning took
} Aligned;

// Tells whether a layer of the cube's size has the cube's pixels, one for one.
bool mapping_is_identity(GridMapping *mapping, const Cube *cube);

// Copies a layer onto the cube's grid. A pixel that the layer does not cover gets the value that leaves it
// out. With no `mapping`, the layer is on that grid already. Close `aligned->source` after a failure too,
// unless it is NULL.
bool layer_align(const Layer *layer, GridMapping *mapping, const Cube *cube, Window bounds, Aligned *aligned,
                 Error *error);
