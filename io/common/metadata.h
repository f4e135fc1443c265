// These fill in a cube's description in the same way for every format.
#pragma once

#include "base/arena.h"
#include "core/cube.h"

// Fails if the cube's sizes are outside the limits. Otherwise its bytes fit in 63 bits with room to spare.
bool check_limits(const Cube *cube, const char *path, Error *error);

// These take one value for each band. `flags` may be NULL, and `place` is "FILE" or "FILE:LINE".
void set_good(Cube *cube, const double *flags, const char *place, Arena *arena, Error *problem);
void set_band_fill(Cube *cube, const long double *values); // NaN for a band with none

// This is slow, and meant for the few values of a table or a spectrum. NaN is fill too.
bool is_fill_value(const Cube *cube, int64_t band, double value);

// These copy from a cube of the same bands what `cube` does not have yet.
void take_missing_lists(Cube *cube, const Cube *from);
void take_missing_fill_and_scaling(Cube *cube, const Cube *from);

// A problem is a fault in some metadata. It goes to Cube.unusable, and fails only a run that needs that
// metadata.
typedef struct {
    Error nodata, wavelengths, good, scaling;
} Problems;

// These two fail only when out of memory.
bool keep_problem(const char **text, const Error *problem, Arena *arena, Error *error);
bool keep_problems(Cube *cube, const Problems *problems, Arena *arena, Error *error);

// Lists a copy of `path` among the files that are read, unless it is there.
bool add_file(Cube *cube, const char *path, Arena *arena, Error *error);

// `text` lives in the arena, or is NULL after a failed allocation.
bool add_warning(Cube *cube, const char *text, Arena *arena, Error *error);

bool zero_is_fill(const Cube *cube);
// Makes the cube's nodata unusable because `count` missing chunks would read as zeros. `whole_pixels` says
// that a chunk spans all bands.
bool note_missing_chunks(Cube *cube, int64_t count, bool whole_pixels, Arena *arena, Error *error);
