// ENVI cannot mark an alpha band, so one that GDAL has written there is read as data. These set Cube.alpha,
// and fail only when out of memory.
#pragma once

#include "base/arena.h"
#include "core/cube.h"

// `names` is the header's list of band names, or NULL.
bool alpha_find_by_name(Cube *cube, const char *names, Arena *arena, Error *error);
// GDAL puts it last, and calls it "Band N". This looks at a few pixels in the middle of the cube.
bool alpha_find_by_values(Source *source, Arena *arena, Error *error);
