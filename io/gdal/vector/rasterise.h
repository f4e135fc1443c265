// Burns the features of a vector layer into windows of a grid. Call this inside a trap.
#pragma once

#include "core/cube.h"

#include <ogr_api.h>

typedef struct {
    OGRLayerH layer;
    const char *wkt;    // or NULL: its coordinates are then the grid's own
    int field;          // that holds each feature's value, or -1 for the value 1
    OGREnvelope extent; // of all the features
} Features;

// `values` are doubles where there is a field, and else bytes. On failure the reason is in the trap.
bool features_rasterise(const Features *features, const MapGrid *grid, Window window, void *values);
