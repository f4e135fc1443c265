// Gives each band of a cube its value from a spectrum.
#pragma once

#include "core/cube.h"
#include "io/spectrum/points.h"

typedef struct {
    const char *path; // of the spectrum, for messages
    const Cube *cube;
    const int64_t *bands;
    const bool *needed; // for each of `bands`; the others may come out as NaN
    int64_t band_count;
    bool of_gas; // an absorption changes from band to band, so that interpolating it is the last resort
} WantedBands;

// Tells whether `count` is the number of the cube's bands, or of the selected ones.
bool has_band_count(const WantedBands *wanted, int64_t count);
// Whether the spectrum has a point for each band, within `tolerance` nm of that band's wavelength.
bool follows_bands(const WantedBands *wanted, const Spectrum *spectrum, double tolerance);

// Takes the values in their order.
bool spectrum_assign(const WantedBands *wanted, const Spectrum *spectrum, double *values, Error *error);
// Takes them by wavelength. Leaves the points sorted, and in nm.
bool spectrum_resample(const WantedBands *wanted, const Spectrum *spectrum, double *values, Error *error);
