// A gas's absorption in a sensor's band, from radiances at several enhancements.
#pragma once

#include "core/gas.h"

// The logarithm of the band's transmittance at each level. The band is a Gaussian, and its centre must lie
// within the table.
void absorption_in_band(const RadianceTable *table, double centre, double fwhm, double logs[GAS_LEVELS]);
// Returns the unit absorption, which is 1e5 times the least-squares slope of `logs` on the enhancement in ppm
// m.
double absorption_slope(const double logs[GAS_LEVELS]);

// Rescales a table of methane from the air mass of mag1c's table to `air_mass`.
void absorption_set_air_mass(const RadianceTable *table, double air_mass);
