// A spectrum as its file has it, and the readers that make one.
#pragma once

#include "core/cube.h"
#include "io/spectrum/table.h"

#include <math.h>

// The USGS library marks a deleted channel with -1.23e34, and many others with -9999.
static inline bool is_deleted(double value)
{
    return !isfinite(value) || value < -1.2e34 || value == -9999;
}

typedef struct {
    double wavelength, value; // the value is NaN in a gap
    int64_t line;             // or 0
} SpectrumPoint;

typedef struct Spectrum {
    SpectrumPoint *points;
    int64_t count;
    bool has_wavelengths;  // in nm or micrometres, or else the numbers of the rows
    bool from_labels;      // they are from titles such as X450, which are often rounded
    bool may_be_angstroms; // they are large enough, and the file does not say
    const char *name;      // may be ""
    struct Spectrum *next; // in the same file
} Spectrum;

// `pick` is what followed the # in the file's name. With NULL, each of these gives all the file's spectra.
bool spectrum_from_table(const TextTable *as_read, const char *pick, Spectrum *spectrum, Arena *arena,
                         Error *error);
bool spectrum_from_library(const char *path, const char *pick, Spectrum *spectrum, Arena *arena,
                           Error *error);
// Reads .npy and .mat files. `pick` may start with the name of a variable: NAME, NAME#3 or 3.
bool spectrum_from_array(const char *path, const char *pick, int64_t cube_bands, Spectrum *spectrum,
                         Arena *arena, Error *error);

// Reads all the bands of a window as doubles, in BIP order.
const double *read_numbers(const Source *source, Window window, Arena *arena, Error *error);

// Finds `pick` among the names of a file's spectra, or takes it as a number from 1. A name may be "".
bool spectrum_pick(const char *path, const Paths *names, const char *pick, int64_t *index, Error *error);
