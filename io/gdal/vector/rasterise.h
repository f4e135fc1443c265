// Burns shapes into windows of a grid. Call these inside a trap, which has the reason for a failure if
// `error` has none.
#pragma once

#include "core/cube.h"
#include "io/gdal/vector/shape_store.h"

#define CANNOT_RASTERISE "GDAL cannot lay its features on the cube's grid"

typedef struct {
    MapGrid grid;
    const char *wkt; // of the shapes, or NULL if their coordinates are the grid's own
    bool in_degrees, reprojects;
    OGREnvelope reach; // a shape outside this box marks no pixel of the grid
    ShapeStore shapes;
} Rasteriser;

// `system` is that of the shapes, or NULL. Close `rasteriser->shapes` after a failure too.
bool rasteriser_open(Rasteriser *rasteriser, const char *path, const MapGrid *grid,
                     OGRSpatialReferenceH system, Arena *arena, Error *error);
// Where shapes overlap, the one that was added later wins.
bool rasteriser_add(Rasteriser *rasteriser, OGRGeometryH geometry, double value, Error *error);
// `type` is that of `values`: TYPE_UINT8 or TYPE_FLOAT64.
bool rasteriser_burn(const Rasteriser *rasteriser, Window window, SampleType type, void *values,
                     Error *error);
