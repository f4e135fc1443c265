// Which stored values are not data, besides NaN and the infinities.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_FILL_VALUES = 16 };

// A long double holds every 64-bit integer.
typedef struct {
    long double values[MAX_FILL_VALUES]; // rising
    int count;
} FillValues;

// Adds a value, unless it is NaN or is there already. Returns false if the list is full.
bool fill_values_add(FillValues *fill, long double value);

// One end of a range, which includes it.
typedef struct {
    bool given;
    long double value;
} Bound;

// A Nodata that is all zeros declares nothing.
typedef struct {
    FillValues fill;
    const long double *band_fill; // one more for each of the cube's bands, or NaN; or NULL
    long double default_fill;     // what the format's library stores for a missing value, or 0
    bool fill_needs_all_bands;    // a fill value in only some of the chosen bands is data
    Bound min, max;
    // The readers of the mask give one byte for each pixel, which is 0 where one of their bands has no data.
    // It is NULL if there is none.
    const struct Source *mask;
} Nodata;

// Whether there is a fill value, a range or a mask. The library's default does not count.
bool nodata_is_declared(const Nodata *nodata);

// What the options say.
typedef struct {
    enum { NODATA_FROM_HEADER, NODATA_NONE, NODATA_VALUE } kind;
    FillValues fill; // with NODATA_FROM_HEADER, beside what the file declares
    bool complete;   // the choice is final, so undeclared fill is not looked for
} NodataChoice;

typedef enum { NODATA_BANDS_FROM_HEADER, NODATA_BANDS_ANY, NODATA_BANDS_ALL } NodataBands;

// `choice` keeps or replaces all that the file declares. The bounds then narrow the range.
Nodata nodata_choose(const Nodata *declared, const NodataChoice *choice, NodataBands bands, Bound min,
                     Bound max);
