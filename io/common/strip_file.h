// Copies a cube to a temporary file, in which each strip of columns lies in one piece. In BIL and BSQ a
// narrow strip is scattered over the whole file, so reading all the strips from there costs far more than
// this copy.
#pragma once

#include "base/arena.h"
#include "io/common/temp_cube.h"

// Reading a cached cube in fewer strips than this costs less than the copy.
enum { STRIP_FILE_READINGS = 16 };

// Tells whether the copy would save time, and whether the disk has room for it.
bool strip_file_suits(const Cube *cube, int64_t bands, Window window, int64_t strip_samples);

typedef struct {
    const Source *from;
    const int64_t *bands;
    int64_t band_count;
    Window window;
    int64_t strip_samples;
    int64_t memory;                          // for the copying; at least two lines of a strip
    bool (*go_on)(void *user, Error *error); // is asked now and then
    void *user;
} StripCopy;

// The copy serves windows that lie within one strip, in the bands that were copied.
TempCube *strip_file_make(const StripCopy *copy, Error *error);
