// Reads what a file says about an array's bands and values. Call this inside a locked trap.
#pragma once

#include "io/gdal/array/choice.h"

// Fills in the product, the invalid values and the lists, and corrects the type's sign.
bool array_metadata(const Catalogue *catalogue, Cube *cube, Arena *arena, Error *error);
