// The gas's absorption and the instrument's noise, in the bands of an input.
#pragma once

#include "analysis/gas.h"
#include "engine/input/input.h"

// The centres and widths of bands that shift from column to column. Each is the cube's samples x bands, or
// NULL.
typedef struct {
    const double *wavelengths, *fwhm;
} Smile;

typedef struct {
    const char *path; // the file that the absorption came from
    // For each of the input's bands: the unit absorption, and the log transmittance at each of GAS_LEVELS.
    double *absorption, *logs;
    int64_t step;     // the bands from one group's values to the next's; 0 if all groups share them
    BandNoise *noise; // for each of the input's bands, or NULL
} GasInputs;

// Refuses an absorption that does not cover the bands, or that shows no gas in them. An `air_mass` of 0
// leaves a table as it is.
bool gas_inputs_read(GasInputs *gas, const Context *context, const Input *input, Smile smile, double air_mass,
                     Arena *arena, Error *error);

// Sets, for each of the input's bands, whether an absorption that is given as text reaches it.
bool gas_inputs_find_covered(const Settings *settings, const Input *input, bool *covered, Error *error);

// Whether the absorption comes from a radiance table.
bool gas_inputs_use_table(const Settings *settings);

// The files that gas_inputs_read would read, apart from the installed table.
bool gas_inputs_files(const Settings *settings, Paths *files, Arena *arena, Error *error);
