// Converts the wavelengths and band widths that a file gives, in whatever units, to nanometres.
#pragma once

#include "core/cube.h"

// Finds the wavelength in a band's name such as "476 Nanometers" or "Band 3 (0.476 um)", which ends at `end`.
bool wavelength_in_name(const char *name, const char *end, double *nm);

// `values` has a number for each band, or is NULL. It is converted in place, and must live as long as the
// cube. `units` may be NULL, and `place` is "FILE" or "FILE:LINE". Returns the nanometres in one of the
// file's units, or 0.
double set_wavelengths(Cube *cube, double *values, const char *units, const char *place, Error *problem);
// Widths that have no units of their own are in `wavelength_unit`, which set_wavelengths has returned.
void set_fwhm(Cube *cube, double *values, const char *units, double wavelength_unit);
