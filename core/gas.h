// What is known of a gas before a cube is read, and of its map afterwards.
#pragma once

#include "core/sums.h"

// An instrument's noise in a band is |a sqrt(b + radiance) + c|.
typedef struct {
    double a, b, c;
} BandNoise;

// The amounts of a gas, in ppm m, at which its transmittance is known.
enum { GAS_LEVELS = 7 };
static const double GAS_ENHANCEMENTS[GAS_LEVELS] = {0, 500, 1000, 2000, 4000, 8000, 16000};

// Radiance at fine wavelengths, through several amounts of the gas.
typedef struct {
    int64_t samples;
    const double *wavelengths; // in nm, rising
    double *radiances;         // samples x GAS_LEVELS
} RadianceTable;

// What a filter found out about one group of pixels.
typedef struct {
    double noise;     // the standard deviation of the classic filter over the background, in ppm m
    double shrinkage; // the amount that was used
    bool failed;      // it has no result
    bool thin;        // it has few pixels for so many bands
    int64_t wild;     // pixels that were left out, as they would have outweighed all the others
    int64_t count;    // of its valid pixels
    int64_t dead;     // bands that it goes without, as an element of the detector is dead in them
} GasSummary;

// Some adjacent pixels of one line.
typedef struct {
    int32_t line, sample, samples;
} PixelRun;

// A figure that is not known is NaN.
typedef struct {
    int64_t line, sample; // of its peak, in the cube
    int64_t pixels;
    double peak;             // in ppm m
    double mass, mass_error; // in kg
    double longitude, latitude;
    double rate;  // in kg/h
    bool crowded; // its columns are so short that its tail is in their means, so it has no mass
    // Its pixels as the rasters show them: those of the cube, or of the look-up table's map.
    const PixelRun *runs;
    int64_t run_count;
} FoundPlume;

// A plume's number is its place here, from 1.
typedef struct {
    FoundPlume *items;
    int64_t count;
    bool located;
    double pixel_size, wind, molar_mass; // the first two may be 0
} PlumeList;

// The columns of the table of plumes, which all outputs share. Lines and samples count from `origin`.
enum { PLUME_FIELDS = 10, PLUME_WHOLE_FIELDS = 4 };
const char *plume_field_name(const PlumeList *list, int field); // NULL for one that the list lacks
double plume_field(const PlumeList *list, int64_t index, int field, int origin);

// The length of the light's path through the air, as a multiple of the vertical one.
typedef struct {
    double value;                   // 0 where the absorption is used as it is
    double sun_zenith, view_zenith; // in degrees
    const char *origin;             // where the sun's angle came from, for messages
} AirMass;

// How a map was made, and how good it is.
typedef struct {
    const Settings *settings;
    const SumsHeader *header; // the bands that were used, and the groups
    const char *absorption;   // its file
    const char *description;
    const GasSummary *groups;
    int64_t masked; // pixels
    AirMass air_mass;
    const PlumeList *list; // of a survey, or NULL
} PlumeSummary;
