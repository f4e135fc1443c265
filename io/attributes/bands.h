// Finds the lists that have a number for each band: wavelengths, widths and good bands.
#pragma once

#include "io/attributes/list.h"

// Whether an entry of this name may be such a list, or give the units of one.
bool names_band_list(const char *name);

void describe_wavelengths(const Attributes *list, Cube *cube, Arena *arena, Error *problem);
void describe_good_bands(const Attributes *list, Cube *cube, Arena *arena, Error *problem);
