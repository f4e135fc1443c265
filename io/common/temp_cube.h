// A raster in a temporary file. Several threads may write or read windows of it at once.
#pragma once

#include "core/cube.h"
#include "io/common/staged.h"

typedef struct {
    Source source; // its readers give all the bands that it holds, whichever they are asked for
    Window window; // the pixels that it holds
    int64_t bands;
    int64_t strip_samples; // each strip of so many columns lies in one piece, and no window may cross two
    Staged *file;
    int64_t start; // in bytes
} TempCube;

typedef struct {
    Cube cube; // the source's description, which gives the type of the values; it is BSQ or BIL
    Window window;
    int64_t bands;
    int64_t strip_samples; // 0 for whole lines
    const char *beside;    // a file in whose folder it is to lie, or NULL for TMPDIR
} TempLayout;

// The values are 0 until they are written. End with temp_cube_close, or with the source's `close`.
TempCube *temp_cube_open(const TempLayout *layout, Error *error);
void temp_cube_close(TempCube *cube); // takes NULL

// `values` are dense, in all the bands and in the cube's interleave.
bool temp_cube_write(const TempCube *cube, Window window, const void *values, Error *error);
bool temp_cube_read(const TempCube *cube, Window window, void *values, Error *error);

// Returns where a value lies in the file, in bytes.
int64_t temp_cube_offset(const TempCube *cube, int64_t line, int64_t sample, int64_t band);
// Returns a view of the file's values from the `first` on, as one band of `window`. It shares the file, so it
// is not closed.
TempCube temp_cube_part(const TempCube *cube, int64_t first, Window window);
