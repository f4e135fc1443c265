// A dead element of the detector is invalid in one band all along its column. Its group goes without that
// band, where the stream's screen would reject every pixel of the column.
#pragma once

#include "analysis/gas_pixels.h"
#include "engine/input/input.h"

// For the pixels of `window`, column by column: sets the group of each that the layers and the cube's mask
// choose, or else NOT_CHOSEN, whatever its values are.
bool elements_choose(const Input *input, bool scoring, Window window, int32_t *groups, Error *error);

// Takes the invalid pixels out of a group, and for a logarithm those that are not above 0, but first looks
// for dead elements. Each `lines` numbers are one column; with 0, the whole group is of one. `dead` has room
// for the bands, and pixels->dead points to it if there are any.
bool elements_screen(const Selection *selection, int64_t lines, GasPixels *pixels, bool *dead, Error *error);
int64_t elements_count_dead(const GasPixels *pixels);
