// Opens one raster or vector file of a mask or of labels, and decides how it lies on the cube's grid.
#pragma once

#include "engine/context.h"
#include "io/layer_name.h"
#include "io/map/glt.h"
#include "stream/layer.h"

typedef struct {
    Arena arena;
    Layer *items; // in the order of their roles
    int64_t count;
    int64_t aligning_bytes;
    ClassNames class_names;
    const bool *drawn_classes; // as in Cube
    Paths warnings;            // whole messages
    Source **owned;            // to be closed
    int64_t owned_count;
    Glt table; // the swath's geometry look-up table, opened once a layer on a map needs it
} InputLayers;

typedef struct {
    const Context *context;
    const Source *cube;
    Window bounds;
    FileWatch *watch; // is given the layers' files to watch
} LayerRequest;

// Fills in `layer`, whose role is set. `layers` gets its warnings, and the sources that are to be closed.
bool layer_file_open(InputLayers *layers, const LayerRequest *request, const LayerName *name, Layer *layer,
                     Error *error);

static inline void layer_take_only_band(Layer *layer)
{
    static const int64_t first = 0;
    layer->bands = &first;
    layer->band_count = 1;
}
