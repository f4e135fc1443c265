// A brick is some bands of a window in memory.
#pragma once

#include "core/cube.h"

typedef struct {
    char *values; // with no gaps, in the cube's type and interleave
    Window window;
    int64_t bands;
} Brick;

// Where the pixels of the two overlap, copies `count` successive bands. Bands count from each brick's first.
void brick_copy(const Cube *cube, Brick to, int64_t to_band, Brick from, int64_t from_band, int64_t count);
