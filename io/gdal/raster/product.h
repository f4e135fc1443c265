// Recognises a sensor's raster by its file's name. Call this inside a trap.
#pragma once

#include "io/gdal/calls.h"

// Names the product, and adds what the raster does not say itself. Fails only when out of memory.
bool raster_product(Cube *cube, Arena *arena, Error *error);
