// Opens masks, labels and look-up tables, which are named as FILE, FILE#NAME, FILE#1-3 or FILE#NAME#1-3.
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

// This goes by the extension, except that a GeoPackage which opens as a raster is not a vector file.
bool layer_name_is_vector(const LayerName *name);
// Returns a source of one band on `grid`. It is 1 inside the features, or with `labels` the value of the
// named field. `name` and the grid's georeference outlive it.
Source *layer_name_open_vector(const LayerName *name, bool labels, const MapGrid *grid, int64_t budget,
                               Arena *arena, Error *error);
