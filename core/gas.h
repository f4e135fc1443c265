// What is known of a gas before a cube is read, and of its map afterwards.
#pragma once

#include "core/sums.h"

// An instrument's noise in a band is |a sqrt(b + radiance) + c|.
typedef struct {
    double a, b, c;
} BandNoise;

// Radiance at fine wavelengths, through several amounts of the gas.
typedef struct {
    int64_t samples, levels;
    const double *wavelengths;  // in nm, rising
    const double *enhancements; // in ppm m, for each level
    const double *radiances;    // samples x levels
} RadianceTable;

// Of one group of pixels.
typedef struct {
    double noise;     // the standard deviation of the classic filter over the background, in ppm m
    double shrinkage; // that was used
    bool failed;      // it has no result
    bool thin;        // it has few pixels for so many bands
    int64_t wild;     // pixels that were left out, as they would have outweighed all the others
    int64_t count;    // of its valid pixels
} GasSummary;

// How a map was made, and how good it is.
typedef struct {
    const Settings *settings;
    const SumsHeader *header; // the bands that were used, and the groups
    const char *absorption;   // its file
    const char *description;
    const GasSummary *groups;
    int64_t masked; // pixels
} PlumeSummary;
