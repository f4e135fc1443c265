// Makes an input of the caller's description of a cube.
#pragma once

#include "engine/input/input.h"
#include "lib/handle.h"

bool cube_find_type(enum hsicov_type given, SampleType *type, Error *error);

enum hsicov_type cube_public_type(SampleType type);

// The size and type of pixels in memory, once they are checked.
bool cube_describe(const hsicov_cube *cube, Cube *shape, Error *error);

// Close the input after a failure too.
bool cube_open(hsicov *handle, const hsicov_cube *cube, Input *input);
