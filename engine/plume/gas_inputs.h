// The gas's absorption and the instrument's noise, in the bands of an input.
#pragma once

#include "analysis/gas.h"
#include "engine/input/input.h"

typedef struct {
    const char *path;   // that the absorption came from
    double *absorption; // for each of the input's bands
    BandNoise *noise;   // likewise, or NULL
} GasInputs;

// Refuses an absorption that does not cover the bands, or that shows no gas in them.
bool gas_inputs_read(GasInputs *gas, const Context *context, const Input *input, Arena *arena, Error *error);

// The files that gas_inputs_read would read, apart from the installed table.
bool gas_inputs_files(const Settings *settings, Paths *files, Arena *arena, Error *error);
