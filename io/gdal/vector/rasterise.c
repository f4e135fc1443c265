#include "io/gdal/vector/rasterise.h"

#include "io/gdal/map/georeference.h"

#include <gdal_alg.h>
#include <math.h>
#include <ogr_srs_api.h>
#include <string.h>

enum {
    BATCH = 256, // shapes are burnt this many at a time, as each call to GDAL copies the whole window
    BATCH_BYTES = 2 << 20, // or fewer, once they have this much
    LATTICE = 9,           // a window's box is found from this many points along each side
    PIECES = 128,          // a reprojected edge is cut into pieces, of which this many span the box
    MOST_BOXES = 8,        // a shape that is wider than this many boxes is clipped first
};

// The state of burning one window.
typedef struct {
    const Rasteriser *rasteriser;
    GDALDatasetH canvas;
    void *transformer;
    double shift;    // the shapes' longitudes less the grid's: 0, 360 or -360
    OGREnvelope box; // round the window, in the shapes' coordinates

    int count;
    size_t bytes;
    OGRGeometryH shapes[BATCH];
    double values[BATCH];
} Burner;

static int transform(void *user, int inverse, int count, double *x, double *y, double *z, int *found)
{
    const Burner *burner = user;
    for (int i = 0; i < count; i++)
        x[i] -= burner->shift;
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
    burner->bytes = 0;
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
    // Making a shape valid is slow, and a country's envelope may span the globe.
    OGRGeometryH valid =
        OGR_G_Intersects(rectangle, shape) ? OGR_G_MakeValid(shape) : OGR_G_CreateGeometry(wkbPolygon);
    OGRGeometryH clipped = valid ? OGR_G_Intersection(valid, rectangle) : NULL;
    OGR_G_DestroyGeometry(valid);
    OGR_G_DestroyGeometry(rectangle);
    OGR_G_DestroyGeometry(shape);
    return clipped;
}

static double longer_side(OGREnvelope box)
{
    return fmax(box.MaxX - box.MinX, box.MaxY - box.MinY);
}

static OGREnvelope shifted(OGREnvelope box, double shift)
{
    return (OGREnvelope){box.MinX + shift, box.MaxX + shift, box.MinY, box.MaxY};
}

// GDAL reprojects only the vertices of a shape. But a border along a parallel is a curve in UTM, and vertices
// far from the scene may lie outside its projection. Takes over `shape`.
static OGRGeometryH prepare_for_reprojecting(OGRGeometryH shape, OGREnvelope box)
{
    OGREnvelope own;
    OGR_G_GetEnvelope(shape, &own);
    if (longer_side(own) > MOST_BOXES * longer_side(box))
        shape = clip(shape, box);
    if (shape)
        OGR_G_Segmentize(shape, longer_side(box) / PIECES);
    return shape;
}

static bool add_to_batch(void *user, OGRGeometryH shape, double value)
{
    Burner *burner = user;
    if (burner->rasteriser->reprojects)
        shape = prepare_for_reprojecting(shape, burner->box);
    if (!shape)
        return false;
    burner->shapes[burner->count] = shape;
    burner->values[burner->count++] = value;
    burner->bytes += OGR_G_WkbSizeEx(shape);
    return (burner->count < BATCH && burner->bytes < BATCH_BYTES) || burn_batch(burner);
}

// Finds a box round the window, in the shapes' coordinates, with longitudes that may run on past 180. Its
// wide margin allows for curves between the points of the lattice, and for a pole among them. Returns whether
// every point could be placed; the box is empty if none could.
static bool find_box(void *transformer, Window window, bool in_degrees, OGREnvelope *with_margin)
{
    Trap outside; // a point outside a projection's domain is no fault
    trap_begin(&outside);
    OGREnvelope box = EMPTY_BOX;
    bool all_found = true;
    double last = NAN;
    for (int row = 0; row < LATTICE; row++)
        for (int step = 0; step < LATTICE; step++) {
            const int column = row % 2 ? LATTICE - 1 - step : step; // so that each point is beside the last
            double x = (double)(window.samples * column) / (LATTICE - 1), z = 0;
            double y = (double)(window.lines * row) / (LATTICE - 1);
            int found = false;
            GDALGenImgProjTransform(transformer, true, 1, &x, &y, &z, &found);
            all_found = all_found && found;
            if (!found)
                continue;
            if (in_degrees && !isnan(last))
                x = last + remainder(x - last, 360);
            last = x;
            box = box_union(box, (OGREnvelope){x, x, y, y});
        }
    trap_end(&outside);
    const double margin = fmax(0, longer_side(box) / 4);
    *with_margin = (OGREnvelope){box.MinX - margin, box.MaxX + margin, box.MinY - margin, box.MaxY + margin};
    return all_found;
}

// Longitudes may run from 0 to 360 in the shapes and from -180 to 180 in the grid, or the other way round.
static int widest_shift(const Rasteriser *rasteriser)
{
    return rasteriser->in_degrees ? 360 : 0;
}

static bool burn_window(Burner *burner, Window window, Error *error)
{
    const Rasteriser *rasteriser = burner->rasteriser;
    OGREnvelope box;
    find_box(burner->transformer, window, rasteriser->in_degrees, &box);
    for (int shift = -widest_shift(rasteriser); shift <= widest_shift(rasteriser); shift += 360) {
        burner->shift = shift;
        burner->box = shifted(box, shift);
        const bool visited = shape_store_visit(&rasteriser->shapes, burner->box, add_to_batch, burner, error);
        if (!burn_batch(burner) || !visited)
            return false;
    }
    return true;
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

static void *transformer_to(const Rasteriser *rasteriser, Window window)
{
    const MapGrid system = {.georeference.wkt = rasteriser->wkt};
    MapGrid part = {
        .lines = window.lines, .samples = window.samples, .georeference = rasteriser->grid.georeference};
    Arena arena = {0};
    const bool cropped =
        georeference_crop(&part.georeference, window.line, window.sample, &arena, &(Error){0});
    void *transformer = cropped ? transformer_between(&system, &part) : NULL;
    arena_free(&arena);
    return transformer;
}

// Returns a dataset whose one band is `values`.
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

// A file of a whole country's fields need not be copied for the sake of one scene. But where the grid leaves
// its projection's domain, the lattice may miss some of its ground, and every shape is kept.
static bool find_reach(Rasteriser *rasteriser)
{
    const Window whole = {0, rasteriser->grid.lines, 0, rasteriser->grid.samples};
    void *transformer = transformer_to(rasteriser, whole);
    if (!transformer)
        return false;
    if (!find_box(transformer, whole, rasteriser->in_degrees, &rasteriser->reach))
        rasteriser->reach = (OGREnvelope){-INFINITY, INFINITY, -INFINITY, INFINITY};
    GDALDestroyGenImgProjTransformer(transformer);
    return true;
}

bool rasteriser_open(Rasteriser *rasteriser, const char *path, const MapGrid *grid,
                     OGRSpatialReferenceH system, Arena *arena, Error *error)
{
    *rasteriser = (Rasteriser){.grid = *grid,
                               .in_degrees = system && OSRIsGeographic(system),
                               .reprojects = needs_reprojecting(system, &grid->georeference)};
    char *wkt = NULL;
    if (system && OSRExportToWktEx(system, &wkt, (const char *[]){"FORMAT=WKT2", NULL}) == OGRERR_NONE)
        rasteriser->wkt = arena_format(arena, error, "%s", wkt);
    CPLFree(wkt);
    Trap trap;
    trap_begin(&trap);
    const bool placed = !error->status && find_reach(rasteriser);
    return trap_conclude(&trap, placed, path, CANNOT_RASTERISE, error) &&
           shape_store_open(&rasteriser->shapes, path, error);
}

bool rasteriser_add(Rasteriser *rasteriser, OGRGeometryH geometry, double value, Error *error)
{
    OGREnvelope own;
    OGR_G_GetEnvelope(geometry, &own);
    bool in_reach = false;
    for (int shift = -widest_shift(rasteriser); shift <= widest_shift(rasteriser); shift += 360)
        in_reach |= boxes_overlap(own, shifted(rasteriser->reach, shift));
    if (!in_reach)
        return true;
    OGRGeometryH shape = OGR_G_GetLinearGeometry(geometry, 0, NULL); // GDAL would not burn arcs
    const bool ok = shape && shape_store_add(&rasteriser->shapes, shape, value, error);
    OGR_G_DestroyGeometry(shape);
    return ok;
}

bool rasteriser_burn(const Rasteriser *rasteriser, Window window, SampleType type, void *values, Error *error)
{
    memset(values, 0, (size_t)(window.lines * window.samples * type_bytes(type)));
    Burner burner = {.rasteriser = rasteriser,
                     .canvas = canvas_over(values, type == TYPE_UINT8 ? GDT_Byte : GDT_Float64, window),
                     .transformer = transformer_to(rasteriser, window)};
    const bool ok = burner.canvas && burner.transformer && burn_window(&burner, window, error);
    GDALClose(burner.canvas);
    if (burner.transformer)
        GDALDestroyGenImgProjTransformer(burner.transformer);
    return ok;
}
