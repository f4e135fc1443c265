// A dead element of the detector is invalid in one band all along its column. Its group goes without that
// band, where the stream's screen would reject every pixel of the column.
#pragma once

#include "analysis/gas_pixels.h"
#include "engine/input/input.h"

// For the pixels of `window`, column by column: sets the group of each that the layers and the cube's mask
// choose, or else NOT_CHOSEN, whatever its values are.
bool elements_choose(const Input *input, bool scoring, Window window, int32_t *groups, Error *error);

// Finds the dead elements of a group, and then takes out the pixels that are invalid in other bands, or for a
// logarithm not above 0. Each run of `lines` pixel numbers is one column, and 0 makes the whole group one.
// `dead` has room for the bands, and pixels->dead points to it if any is dead.
bool elements_screen(const Selection *selection, int64_t lines, GasPixels *pixels, bool *dead, Error *error);
int64_t elements_count_dead(const GasPixels *pixels);
