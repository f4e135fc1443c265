// Finds the pixels of one grid on another, with the transformers of GDAL's warper. The warper itself is
// either exact and slow, or takes the wrong pixel for centres near an edge.
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"
#include "io/gdal/map/georeference.h"

#include <gdal_alg.h>
#include <math.h>
#include <ogr_srs_api.h>
#include <stdlib.h>

enum { BATCH = 1024 };

// GDAL interpolates along a line to within this part of a pixel. A point that comes to lie within twice that
// of an edge is then transformed exactly.
#define TOLERANCE 0.005
// A centre that lies on an edge belongs to the later pixel, whichever way it was rounded.
#define EDGE_SLACK 1e-7

typedef struct {
    GridMapping mapping;
    void *exact;
    void *approximate;     // interpolates between exact points, and owns `exact`
    double lines, samples; // of the other grid
    double circle; // the other grid's samples in 360 degrees of longitude, or 0 if it is not in degrees
    double x[BATCH], y[BATCH], z[BATCH];
    int found[BATCH];
} Transformer;

static bool is_near_edge(double coordinate)
{
    return fabs(coordinate - rint(coordinate)) < 2 * TOLERANCE;
}

static void set_centre(Transformer *self, int i, int64_t line, int64_t sample)
{
    self->x[i] = (double)sample + 0.5;
    self->y[i] = (double)line + 0.5;
    self->z[i] = 0;
    self->found[i] = false;
}

// One grid's longitudes may run from 0 to 360, and the other's from -180 to 180.
static double wrap(const Transformer *self, double x)
{
    const bool outside = x + EDGE_SLACK < 0 || x + EDGE_SLACK >= self->samples;
    return self->circle > 0 && outside ? x - floor((x + EDGE_SLACK) / self->circle) * self->circle : x;
}

static double samples_round_the_globe(const Georeference *georeference)
{
    const double *t = georeference->transform;
    if (!georeference->has_transform || !georeference->wkt || t[2] != 0 || t[4] != 0)
        return 0;
    OGRSpatialReferenceH system = OSRNewSpatialReference(georeference->wkt);
    const double radians = system && OSRIsGeographic(system) ? OSRGetAngularUnits(system, NULL) : 0;
    OSRRelease(system);
    return radians > 0 ? rint(2 * M_PI / radians) / fabs(t[1]) : 0;
}

static void find_batch(Transformer *self, int64_t line, int64_t sample, int count, Position *positions)
{
    for (int i = 0; i < count; i++)
        set_centre(self, i, line, sample + i);
    GDALApproxTransform(self->approximate, true, count, self->x, self->y, self->z, self->found);
    for (int i = 0; i < count; i++) {
        if (is_near_edge(wrap(self, self->x[i])) || is_near_edge(self->y[i])) {
            set_centre(self, i, line, sample + i);
            GDALGenImgProjTransform(self->exact, true, 1, &self->x[i], &self->y[i], &self->z[i],
                                    &self->found[i]);
        }
        const double x = wrap(self, self->x[i]) + EDGE_SLACK, y = self->y[i] + EDGE_SLACK;
        const bool inside = self->found[i] && x >= 0 && x < self->samples && y >= 0 && y < self->lines;
        positions[i] = inside ? (Position){(int32_t)y, (int32_t)x} : NO_POSITION;
    }
}

// A point outside a projection's domain is an error to GDAL. Here it is a pixel that is not covered.
static void find(GridMapping *mapping, int64_t line, int64_t sample, int64_t count, Position *positions)
{
    Trap trap;
    trap_begin(&trap);
    for (int64_t done = 0; done < count; done += BATCH)
        find_batch((Transformer *)mapping, line, sample + done, (int)min64(BATCH, count - done),
                   positions + done);
    trap_end(&trap);
}

static void close_mapping(GridMapping *mapping)
{
    Trap trap;
    trap_begin(&trap);
    GDALDestroyApproxTransformer(((Transformer *)mapping)->approximate);
    trap_end(&trap);
    free(mapping);
}

bool to_degrees(const MapGrid *grid, int64_t count, double *x, double *y, Error *error)
{
    Trap trap;
    trap_begin(&trap);
    void *transformer = transformer_between(&(MapGrid){.georeference.wkt = SRS_WKT_WGS84_LAT_LONG}, grid);
    for (int64_t i = 0; transformer && i < count; i++) {
        int found = false;
        GDALGenImgProjTransform(transformer, true, 1, &x[i], &y[i], &(double){0}, &found);
        x[i] = found ? remainder(x[i], 360) : NAN;
        y[i] = found ? y[i] : NAN;
    }
    const bool made = transformer;
    if (made)
        GDALDestroyGenImgProjTransformer(transformer);
    trap_end(&trap);
    return made || trap_report(&trap, grid->path, "GDAL cannot turn its coordinates into degrees", error);
}

GridMapping *open_grid_mapping(const MapGrid *from, const MapGrid *to, Error *error)
{
    Transformer *self = reader_alloc(sizeof *self, to->path, error);
    if (!self)
        return NULL;
    Trap trap;
    trap_begin(&trap);
    self->circle = samples_round_the_globe(&to->georeference);
    self->exact = transformer_between(to, from);
    self->approximate =
        self->exact ? GDALCreateApproxTransformer(GDALGenImgProjTransform, self->exact, TOLERANCE) : NULL;
    if (self->approximate)
        GDALApproxTransformerOwnsSubtransformer(self->approximate, true);
    trap_end(&trap);
    if (!self->approximate) {
        free(self);
        trap_report(
            &trap, to->path,
            "GDAL cannot relate its coordinates to the cube's (⟦--no-align⟧ takes it pixel for pixel)",
            error);
        return NULL;
    }
    self->mapping = (GridMapping){find, close_mapping};
    self->lines = (double)to->lines;
    self->samples = (double)to->samples;
    return &self->mapping;
}
