// Orthorectifies scores. They wait in a temporary file, from which the map is then gathered tile by tile.
#pragma once

#include "io/common/temp_cube.h"
#include "io/map/glt.h"

typedef struct {
    const Glt *glt;
    const Cube *cube;
    const TempCube *scores; // of a window of the cube
} Ortho;

// Takes a window of one band of the map, from several threads at once.
typedef struct {
    bool (*write)(void *user, int64_t band, Window window, const float *values, Error *error);
    void *user;
} MapWriter;

// Returns the memory that ortho_gather takes, which does not depend on the number of bands.
int64_t ortho_bytes(const Glt *glt, int threads);

// Writes all of the map, which has the table's size. `shown` is how many of its pixels the window gave.
bool ortho_gather(const Ortho *ortho, MapWriter writer, int threads, int64_t *shown, Error *error);
