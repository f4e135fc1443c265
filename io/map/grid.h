// Finds where sources lie in relation to each other.
#pragma once

#include "core/cube.h"

// These two read no file and do not load GDAL. Pixels in memory, and ENVI with no map keys, have no place.
bool source_may_be_placed(const Source *source);
bool sources_share_map_keys(const Source *a, const Source *b);

bool source_map_grid(const Source *source, MapGrid *grid, Arena *arena, Error *error);

// Finds the pixels of `from` on `to`.
GridMapping *grid_mapping_open(const MapGrid *from, const MapGrid *to, Error *error);
