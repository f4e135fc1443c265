// Says where the plumes of a cube lie: in its rasters, and on the Earth.
#pragma once

#include "core/gas.h"
#include "io/map/glt.h"

typedef struct {
    Arena arena;
    const Source *source;
    // `kind` says how the pixels of the output rasters are placed. With a look-up table, those are the
    // table's pixels.
    enum { LOCATED_NOT, LOCATED_BY_GRID, LOCATED_BY_ARRAYS } kind;
    bool uses_table;
    Glt table;
    MapGrid grid;
    Source *arrays[2]; // of longitudes and latitudes
} Locator;

// Close after a failure too. `source` must outlive it.
bool locator_open(Locator *locator, const Source *source, const Settings *settings, Error *error);
void locator_close(Locator *locator);
int64_t locator_bytes(const Locator *locator);

// Finds the side in metres of a square that has a pixel's area. It is 0 if the cube's own pixels are not
// located.
bool locator_pixel_size(const Locator *locator, double *size, Error *error);

// Turns samples `x` and lines `y` of the rasters, from their outer corner, into longitudes and latitudes.
bool locator_transform(const Locator *locator, int64_t count, double *x, double *y, Error *error);

// Gives each plume its runs and its place. `labels` are of `window`, column after column.
bool locator_place(Locator *locator, const int32_t *labels, Window window, PlumeList *list, Error *error);
