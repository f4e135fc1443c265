// What source.c asks of each kind of file. Each fills in a blank Opened whose cube has its path and name.
#pragma once

#include "io/read/gdal_calls.h"
#include "io/read/header_keys.h"
#include "io/read/pairing.h"
#include "io/read/source.h"

typedef struct Opened {
    Source source;
    Arena arena;  // holds this structure too
    void *format; // what the kind of file needs besides
    bool (*georeference)(const struct Opened *opened, Georeference *georeference, Arena *arena, Error *error);
    void (*release)(struct Opened *opened); // or NULL; also called after a failed open
    bool indirect;                          // the first of the cube's files does not hold the pixels itself
} Opened;

// These two fail with `*foreign` set, and no error, where the file proves to be of another kind.
bool envi_open(Opened *opened, const Pair *pair, bool *foreign, Error *error);
bool array_open(Opened *opened, const SourceHints *hints, bool *foreign, Error *error);
bool gdal_raster_open(Opened *opened, Drivers drivers, Error *error);

const Layout *envi_layout(const Opened *opened);
// `map_keys` are whole lines of an ENVI header.
bool envi_locate(const Cube *cube, const char *map_keys, Georeference *georeference, Arena *arena,
                 Error *error);
