// A gas's absorption in a sensor's band, from radiances at several enhancements.
#pragma once

#include "core/gas.h"

// The logarithm of the band's transmittance at each level. The band is a Gaussian, and its centre must lie
// within the table.
void absorption_in_band(const RadianceTable *table, double centre, double fwhm, double logs[GAS_LEVELS]);
// The unit absorption: 1e5 times the least-squares slope of those on the enhancement in ppm m.
double absorption_slope(const double logs[GAS_LEVELS]);

// Turns a table of methane that stands for mag1c's air mass into one for another.
void absorption_set_air_mass(const RadianceTable *table, double air_mass);
