// Reads a target spectrum from a text file, an ENVI spectral library, or a numpy or MATLAB array.
#pragma once

#include "base/paths.h"
#include "io/spectrum/resample.h"

// Fills `values`, one for each wanted band. The path is FILE, or FILE#NAME or FILE#3 for one of several
// spectra. The file has one value for each band of the cube or for each wanted band, or else has wavelengths,
// and is resampled. A band that is not needed may lie in a gap or outside the file's wavelengths, and is then
// NaN.
bool spectrum_read(WantedBands wanted, double *values, Error *error);

// These are the two steps of spectrum_read, for a file of any number of spectra. The first takes the # off
// the path.
Spectrum *spectra_read(WantedBands *wanted, Arena *arena, Error *error);
bool spectrum_on_bands(const WantedBands *wanted, Spectrum spectrum, double *values, Error *error);

// Adds the files that `name` would be read from.
bool spectrum_files(const char *name, Paths *files, Arena *arena, Error *error);
