// Turns the caller's description of a cube into an input.
#pragma once

#include "engine/input/input.h"
#include "lib/handle.h"

// The size and type of pixels in memory, once they are checked.
bool cube_describe(const hsicov_cube *cube, Cube *shape, Error *error);

// Close the input after a failure too.
bool cube_open(hsicov *handle, const hsicov_cube *cube, Input *input);
