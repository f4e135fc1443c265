// What source.c asks of each kind of file.
#pragma once

#include "io/read/pairing.h"
#include "io/read/source.h"

typedef struct Opened {
    Source source;
    Arena arena;  // holds this structure too
    void *format; // what the kind of file needs besides
    bool (*georeference)(const struct Opened *opened, Georeference *georeference, Arena *arena, Error *error);
    bool indirect; // the first of the cube's files does not hold the pixels itself
} Opened;

// Fails with `*foreign` set, and no error, where a data file that was named proves to be of another format.
bool envi_open(Opened *opened, const Pair *pair, bool *foreign, Error *error);
