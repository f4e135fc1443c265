// FILE, FILE#NAME, FILE#1-3 and FILE#NAME#1-3: how masks, labels and look-up tables are named.
#pragma once

#include "base/arena.h"
#include "core/cube.h"

typedef struct {
    const char *whole;
    const char *file;
    const char *part;  // an array, or a vector file's layer or field; or NULL
    const char *bands; // such as "1-3,8"; or NULL
} LayerName;

// A file that really has a # in its name wins. Fails only when out of memory.
bool layer_name_parse(const char *text, LayerName *name, Arena *arena, Error *error);

typedef struct {
    Source *source;
    const int64_t *bands; // rising
    int64_t band_count;
} ChosenBands;

// `like` and `mask` are as in SourceHints. Close `chosen->source` after a failure too, unless it is NULL.
bool layer_name_open_raster(const LayerName *name, const Cube *like, bool mask, ChosenBands *chosen,
                            Arena *arena, Error *error);

// GeoJSON, a shapefile, or a GeoPackage that is not of tiles alone.
bool layer_name_is_vector(const LayerName *name);
// A source of one band on `grid`: 1 inside the features, or the value of the field that `labels` needs.
// `name` and the grid's georeference outlive it.
Source *layer_name_open_vector(const LayerName *name, bool labels, const MapGrid *grid, int64_t budget,
                               Arena *arena, Error *error);
