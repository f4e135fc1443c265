// Finds the pixels of a swath on a map, by reading its geometry look-up table backwards.
#pragma once

#include "io/map/glt.h"

int64_t swath_mapping_bytes(const Glt *glt, const Cube *cube);
// `onward` leads from the table's grid to another. With NULL, the positions are those of the table's own.
GridMapping *swath_mapping_open(const Glt *glt, const Cube *cube, GridMapping *onward, Error *error);
