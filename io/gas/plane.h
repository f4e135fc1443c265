// Reads angles and coordinates, of which a product has a value for each pixel.
#pragma once

#include "core/cube.h"

// Opens the array of that full name in the product's file.
Source *plane_open(const Cube *product, const char *name, Error *error);

// Finds the mean scaled value over some lines of the window, which is NaN if they are all fill.
bool plane_mean(const Source *source, int64_t band, Window window, double *mean, Error *error);
// Reads the scaled values of a window, with NaN for fill.
bool plane_read(const Source *source, int64_t band, Window window, double *values, Error *error);
