#include "io/gdal/vector/rasterise.h"

#include "io/gdal/map/georeference.h"

#include <gdal_alg.h>
#include <math.h>
#include <ogr_srs_api.h>
#include <string.h>

enum {
    BATCH = 256,    // of shapes: each call to GDAL copies the whole window
    LATTICE = 9,    // points along a side of the window, from which its box is found
    PIECES = 128,   // a reprojected edge is cut into pieces of this part of the box
    MOST_BOXES = 8, // a shape that is wider than this many boxes is clipped first
};

typedef struct {
    const Features *features;
    GDALDatasetH canvas;
    void *transformer;
    bool reprojects;
    double turn;     // the features' longitudes less the grid's: 0, or 360 either way
    OGREnvelope box; // round the window, in the features' coordinates

    int count;
    OGRGeometryH shapes[BATCH];
    double values[BATCH];
} Burner;

static int transform(void *user, int inverse, int count, double *x, double *y, double *z, int *found)
{
    const Burner *burner = user;
    for (int i = 0; i < count; i++)
        x[i] -= burner->turn;
    return GDALGenImgProjTransform(burner->transformer, inverse, count, x, y, z, found);
}

static bool burn_batch(Burner *burner)
{
    CPLErr result = CE_None;
    if (burner->count)
        result = GDALRasterizeGeometries(burner->canvas, 1, (int[]){1}, burner->count, burner->shapes,
                                         transform, burner, burner->values, NULL, NULL, NULL);
    while (burner->count)
        OGR_G_DestroyGeometry(burner->shapes[--burner->count]);
    return result == CE_None;
}

// Takes over `shape`.
static OGRGeometryH clip(OGRGeometryH shape, OGREnvelope box)
{
    OGRGeometryH ring = OGR_G_CreateGeometry(wkbLinearRing), rectangle = OGR_G_CreateGeometry(wkbPolygon);
    const double x[] = {box.MinX, box.MaxX, box.MaxX, box.MinX, box.MinX};
    const double y[] = {box.MinY, box.MinY, box.MaxY, box.MaxY, box.MinY};
    OGR_G_SetPoints(ring, COUNT_OF(x), x, sizeof *x, y, sizeof *y, NULL, 0);
    OGR_G_AddGeometryDirectly(rectangle, ring);
    OGRGeometryH valid = OGR_G_MakeValid(shape),
                 clipped = valid ? OGR_G_Intersection(valid, rectangle) : NULL;
    OGR_G_DestroyGeometry(valid);
    OGR_G_DestroyGeometry(rectangle);
    OGR_G_DestroyGeometry(shape);
    return clipped;
}

static double longer_side(OGREnvelope box)
{
    return fmax(box.MaxX - box.MinX, box.MaxY - box.MinY);
}

// GDAL passes over arcs, and reprojects only the corners. But a border along a parallel is a curve in UTM,
// and corners far from the scene may lie outside its projection.
static OGRGeometryH shape_to_burn(const Burner *burner, OGRGeometryH geometry)
{
    OGRGeometryH shape = OGR_G_GetLinearGeometry(geometry, 0, NULL);
    if (!shape || !burner->reprojects)
        return shape;
    OGREnvelope own;
    OGR_G_GetEnvelope(shape, &own);
    if (longer_side(own) > MOST_BOXES * longer_side(burner->box))
        shape = clip(shape, burner->box);
    if (shape)
        OGR_G_Segmentize(shape, longer_side(burner->box) / PIECES);
    return shape;
}

static bool add_feature(Burner *burner, OGRFeatureH feature)
{
    OGRGeometryH geometry = OGR_F_GetGeometryRef(feature);
    if (!geometry)
        return true;
    OGRGeometryH shape = shape_to_burn(burner, geometry);
    if (!shape)
        return false;
    const int field = burner->features->field;
    burner->shapes[burner->count] = shape;
    burner->values[burner->count++] = field < 0 ? 1 : OGR_F_GetFieldAsDouble(feature, field);
    return burner->count < BATCH || burn_batch(burner);
}

static bool burn_box(Burner *burner)
{
    const OGREnvelope box = burner->box, extent = burner->features->extent;
    if (box.MaxX < extent.MinX || box.MinX > extent.MaxX || box.MaxY < extent.MinY || box.MinY > extent.MaxY)
        return true;
    OGRLayerH layer = burner->features->layer;
    OGR_L_SetSpatialFilterRect(layer, box.MinX, box.MinY, box.MaxX, box.MaxY);
    OGR_L_ResetReading(layer);
    bool ok = true;
    while (ok) {
        OGRFeatureH feature = OGR_L_GetNextFeature(layer);
        if (!feature)
            break;
        ok = add_feature(burner, feature);
        OGR_F_Destroy(feature);
    }
    return burn_batch(burner) && ok;
}

// A box round the window, in the features' coordinates, or an empty one if no point can be placed. It has a
// wide margin, for the curves between the points and for a pole among them. Longitudes run on past 180.
static OGREnvelope box_round(void *transformer, Window window, bool in_degrees)
{
    Trap outside; // a point outside a projection's domain is no fault
    trap_begin(&outside);
    OGREnvelope box = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    double last = NAN;
    for (int row = 0; row < LATTICE; row++)
        for (int step = 0; step < LATTICE; step++) {
            const int column = row % 2 ? LATTICE - 1 - step : step; // so that each point is beside the last
            double x = (double)(window.samples * column) / (LATTICE - 1), z = 0;
            double y = (double)(window.lines * row) / (LATTICE - 1);
            int found = false;
            GDALGenImgProjTransform(transformer, true, 1, &x, &y, &z, &found);
            if (!found)
                continue;
            if (in_degrees && !isnan(last))
                x = last + remainder(x - last, 360);
            last = x;
            box = (OGREnvelope){fmin(box.MinX, x), fmax(box.MaxX, x), fmin(box.MinY, y), fmax(box.MaxY, y)};
        }
    trap_end(&outside);
    const double margin = fmax(0, longer_side(box) / 4);
    return (OGREnvelope){box.MinX - margin, box.MaxX + margin, box.MinY - margin, box.MaxY + margin};
}

static bool needs_reprojecting(OGRSpatialReferenceH system, const Georeference *georeference)
{
    if (!georeference->has_transform)
        return true;
    if (!system || !georeference->wkt)
        return false;
    OGRSpatialReferenceH own = OSRNewSpatialReference(georeference->wkt);
    const bool same =
        own && OSRIsSameEx(system, own, (const char *[]){"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", NULL});
    OSRRelease(own);
    return !same;
}

static bool burn_window(Burner *burner, const MapGrid *grid, Window window)
{
    OGRSpatialReferenceH system = OGR_L_GetSpatialRef(burner->features->layer);
    const bool in_degrees = system && OSRIsGeographic(system);
    const OGREnvelope box = box_round(burner->transformer, window, in_degrees);
    burner->reprojects = needs_reprojecting(system, &grid->georeference);
    const int turns = in_degrees ? 1 : 0;
    for (int turn = -turns; turn <= turns; turn++) {
        burner->turn = 360 * turn;
        burner->box = (OGREnvelope){box.MinX + burner->turn, box.MaxX + burner->turn, box.MinY, box.MaxY};
        if (!burn_box(burner))
            return false;
    }
    return true;
}

static void *transformer_to(const Features *features, const MapGrid *grid, Window window)
{
    const MapGrid system = {.georeference.wkt = features->wkt};
    MapGrid part = {.lines = window.lines, .samples = window.samples, .georeference = grid->georeference};
    Arena arena = {0};
    const bool cropped =
        georeference_crop(&part.georeference, window.line, window.sample, &arena, &(Error){0});
    void *transformer = cropped ? transformer_between(&system, &part) : NULL;
    arena_free(&arena);
    return transformer;
}

// A dataset whose one band is `values`.
static GDALDatasetH canvas_over(void *values, GDALDataType type, Window window)
{
    char address[64] = "DATAPOINTER=";
    CPLPrintPointer(address + strlen(address), values, 40);
    GDALDatasetH canvas = GDALCreate(driver_for_writing(DRIVERS_MEMORY), "", (int)window.samples,
                                     (int)window.lines, 0, type, NULL);
    if (!canvas || GDALAddBand(canvas, type, (char *[]){address, NULL}) == CE_None)
        return canvas;
    GDALClose(canvas);
    return NULL;
}

bool features_rasterise(const Features *features, const MapGrid *grid, Window window, void *values)
{
    const GDALDataType type = features->field < 0 ? GDT_Byte : GDT_Float64;
    memset(values, 0, (size_t)(window.lines * window.samples * GDALGetDataTypeSizeBytes(type)));
    Burner burner = {.features = features,
                     .canvas = canvas_over(values, type, window),
                     .transformer = transformer_to(features, grid, window)};
    const bool ok = burner.canvas && burner.transformer && burn_window(&burner, grid, window);
    GDALClose(burner.canvas);
    if (burner.transformer)
        GDALDestroyGenImgProjTransformer(burner.transformer);
    return ok;
}
