// Opens the masks and labels that the settings name for a cube, each on the cube's grid.
#pragma once

#include "engine/context.h"
#include "io/layer_name.h"
#include "stream/layer.h"

typedef struct {
    Arena arena;
    Layer *items; // in the order of their roles
    int64_t count;
    int64_t aligning_bytes;
    Paths warnings; // whole messages
    Source **owned; // to be closed
    int64_t owned_count;
} InputLayers;

typedef struct {
    const Context *context;
    const Source *cube;
    Window bounds;
    FileWatch *watch; // takes their files
} LayerRequest;

// Logs nothing. Close after a failure too.
bool input_layers_open(InputLayers *layers, const LayerRequest *request, Error *error);
// One more layer, of one band and on the cube's grid. Takes over the source, which may be NULL.
bool input_layers_add(InputLayers *layers, LayerRole role, Source *source, Error *error);
void input_layers_announce(const InputLayers *layers, const Log *log);
void input_layers_close(InputLayers *layers);

typedef struct {
    LayerRole role;
    LayerName name;
} NamedLayer;

// The layers of a cube whose {name} is `cube_name`, with nothing opened. NULL on failure.
NamedLayer *input_layer_names(const Settings *settings, const char *cube_name, int64_t *count, Arena *arena,
                              Error *error);
