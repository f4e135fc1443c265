// Opens the masks and labels that the settings name for a cube, each on the cube's grid.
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
    Glt table; // of a swath, once a layer on a map needs it
} InputLayers;

typedef struct {
    const Context *context;
    const Source *cube;
    Window bounds;
    FileWatch *watch; // is given the layers' files to watch
} LayerRequest;

// Warnings are kept for input_layers_announce. Close the layers after a failure too.
bool input_layers_open(InputLayers *layers, const LayerRequest *request, Error *error);
// Adds a layer that has one band and is on the cube's grid. Takes over `source`, and fails if it is NULL.
bool input_layers_add(InputLayers *layers, LayerRole role, Source *source, Error *error);
void input_layers_announce(const InputLayers *layers, const Log *log);
void input_layers_close(InputLayers *layers);

typedef struct {
    LayerRole role;
    LayerName name;
} NamedLayer;

// Lists the layers of the cube whose {name} is `cube_name`, without opening them. Returns NULL on failure.
NamedLayer *input_layer_names(const Settings *settings, const char *cube_name, int64_t *count, Arena *arena,
                              Error *error);
