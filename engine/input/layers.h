// The list of a cube's masks and labels, which are called its layers.
#pragma once

#include "engine/input/layer_file.h"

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
