// Finds how long the light's path was, from the options or from what a product says of the sun.
#pragma once

#include "core/gas.h"
#include "engine/input/input.h"

// Leaves the value 0 where the absorption is to be used as it is.
bool air_mass_find(const Context *context, Input *input, const Source *product, AirMass *air_mass,
                   Arena *arena, Error *error);
