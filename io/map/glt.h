// A geometry look-up table gives, for each pixel of a map, the sample and line of the cube that it shows.
#pragma once

#include "base/arena.h"
#include "core/cube.h"
#include "core/settings.h"

typedef struct {
    Arena arena;
    MapGrid grid;
    // The first source holds the samples and the second the lines. They may be bands of one source.
    Source *sources[2];
    int64_t bands[2];
} Glt;

// Opens the table of --glt, or else the cube's own. The option is FILE, with any #NAME or #BANDS: two bands,
// or a product that holds a table. Close after a failure too.
bool glt_open(Glt *glt, const Settings *settings, const Cube *cube, Error *error);
void glt_close(Glt *glt);

typedef struct {
    const Glt *glt;
    Reader *readers[2];
    void *values;
} GltReader;

// `pixels` is the size of the largest window.
int64_t glt_reader_bytes(const Glt *glt, int64_t pixels);
bool glt_reader_open(GltReader *reader, const Glt *glt, int64_t pixels, Arena *arena, Error *error);
// Sets the position in `cube` of each pixel of a window of the map. One past the cube's edge is an error.
bool glt_read(const GltReader *reader, Window window, const Cube *cube, Position *positions, Error *error);
void glt_reader_close(const GltReader *reader); // after a failed open too
