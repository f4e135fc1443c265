// Whether sums that were made earlier can serve a cube, or go with other sums. They must be of the same
// sensor.
#pragma once

#include "engine/input/input.h"

// Compares their bands, wavelengths and scaling.
bool sensor_check(const SumsHeader *stored, const SumsHeader *other, const Context *context, Error *error);
// As sensor_check, and also checks that the sums have a group for each column of the input, and for at least
// one of its classes.
bool sensor_check_input(const SumsHeader *header, const Context *context, const Input *input, Error *error);

// A signal and its noise must be in the same units, so both are scaled if either would be.
void sensor_share_units(SumsHeader *signal, SumsHeader *noise, Toggle scaled);
