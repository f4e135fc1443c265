// Reads fill values and valid ranges by the CF conventions.
#pragma once

#include "io/attributes/list.h"

// Whether an attribute of this name may hold fill values.
bool names_fill(const char *name);

// Sets the cube's nodata, and corrects its type's sign. The cube must have its scale already.
void describe_validity(const Attributes *list, Cube *cube, Error *problem);
