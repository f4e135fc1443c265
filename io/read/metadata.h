// Rules for describing a cube that hold in every format.
#pragma once

#include "core/arena.h"
#include "core/cube.h"

// A number in C's notation, whatever the locale. `*end` is `text` where there is none.
long double number_parse(const char *text, const char **end);

// False where the cube's sizes are outside the limits. Afterwards its bytes fit in 63 bits with room to
// spare.
bool check_limits(const Cube *cube, const char *path, Error *error);

// Converts in place. `units` may be NULL. Returns what is wrong, or NULL.
const char *wavelengths_to_nm(double *values, int64_t count, const char *units);

// Moves the text of `problem`, if it has one, to a field of Cube.unusable. Fails only when out of memory.
bool set_unusable(const char **field, const Error *problem, Arena *arena, Error *error);

// `text` lives in the arena, or is NULL after a failed allocation.
bool add_warning(Cube *cube, const char *text, Arena *arena, Error *error);
