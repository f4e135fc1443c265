// Where a raster lies on the ground.
#pragma once

#include "base/arena.h"

// `sample` and `line` count from 0 at the raster's outer corner.
typedef struct {
    double sample, line, x, y, z;
} ControlPoint;

// Rational polynomial coefficients, in the order of RPC00B: five offsets and five scales (line, sample,
// latitude, longitude, height), and then four polynomials of twenty terms.
enum { RPC_LINE_OFFSET, RPC_SAMPLE_OFFSET, RPC_HEIGHT_OFFSET = 4, RPC_COUNT = 90 };

typedef struct {
    bool has_transform;
    double transform[6];        // in GDAL's order
    const char *wkt;            // of the transform or the control points; or NULL
    const ControlPoint *points; // only where there is no transform
    int64_t point_count;
    const double *rpc;    // or NULL
    bool has_geolocation; // the file has arrays of each pixel's latitude and longitude
    // From those, the latitude and longitude of the first and the last pixel of the first line, and then of
    // the last line; or NULL.
    const double (*corners)[2];
    // The coordinates that an array gives its lines and its samples, or NULL. They are never cropped.
    const double *line_centres, *sample_centres;
    // The map lines of an ENVI header, which stand in for all the above where there is no GDAL to read them.
    // It is NULL otherwise.
    const char *unread_keys;
} Georeference;

// Whether it can place a pixel: by a transform, control points or RPCs.
bool georeference_places(const Georeference *georeference);

// Control points and RPCs are only fits, so mapping a pixel there and back through equal ones may move it.
// Callers therefore skip the mapping where this is true.
bool georeferences_equal(const Georeference *a, const Georeference *b);

// Makes it that of the part of the raster that starts at `line` and `sample`.
bool georeference_crop(Georeference *georeference, int64_t line, int64_t sample, Arena *arena, Error *error);

typedef struct MapGrid {
    const char *path; // for messages
    int64_t lines, samples;
    Georeference georeference;
} MapGrid;

// For grids of one size, of which at least one has no transform: whether their pixels are known to lie apart.
bool grids_disagree(const MapGrid *a, const MapGrid *b);

// A pixel of a raster, or none.
typedef struct {
    int32_t line, sample;
} Position;

#define NO_POSITION ((Position){-1, -1})

// Finds the pixels of one grid on another. Belongs to one thread.
typedef struct GridMapping {
    // Sets the position under the centre of each of `count` pixels of a line, from `sample` on.
    void (*find)(struct GridMapping *mapping, int64_t line, int64_t sample, int64_t count,
                 Position *positions);
    void (*close)(struct GridMapping *mapping);
} GridMapping;
