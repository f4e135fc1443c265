// Writes plumes as GeoJSON or a GeoPackage, in degrees on WGS 84. An outline follows its pixels' edges.
#include "base/redact.h"
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"

#include <gdal_alg.h>
#include <math.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>

typedef struct {
    const char *path;
    PointTransform *transform;
    const void *user;
    GDALDatasetH scratch; // for the layers of GDALPolygonize
} Outliner;

// Returns a raster of the plume's bounding box, whose coordinates are the samples and lines of the whole map.
static GDALDatasetH draw_runs(const FoundPlume *plume)
{
    const PixelRun *runs = plume->runs;
    Window box = {runs->line, 1, runs->sample, runs->samples};
    for (const PixelRun *run = runs; run < runs + plume->run_count; run++)
        box = window_union(box, (Window){run->line, 1, run->sample, run->samples});
    GDALDatasetH raster = GDALCreate(driver_for_writing(DRIVERS_MEMORY), "", (int)box.samples, (int)box.lines,
                                     1, GDT_Byte, NULL);
    bool ok = raster && GDALSetGeoTransform(
                            raster, (double[]){(double)box.sample, 1, 0, (double)box.line, 0, 1}) == CE_None;
    for (const PixelRun *run = runs; ok && run < runs + plume->run_count; run++)
        ok = GDALRasterIO(GDALGetRasterBand(raster, 1), GF_Write, (int)(run->sample - box.sample),
                          (int)(run->line - box.line), run->samples, 1, &(GByte){1}, 1, 1, GDT_Byte, 0,
                          0) == CE_None;
    if (ok)
        return raster;
    GDALClose(raster);
    return NULL;
}

// Adds the plume's polygons to `outline`, in samples and lines.
static bool trace(const Outliner *outliner, const FoundPlume *plume, OGRGeometryH outline)
{
    GDALDatasetH raster = draw_runs(plume);
    OGRLayerH layer =
        raster ? GDALDatasetCreateLayer(outliner->scratch, "parts", NULL, wkbPolygon, NULL) : NULL;
    GDALRasterBandH band = layer ? GDALGetRasterBand(raster, 1) : NULL;
    const bool ok = band && GDALPolygonize(band, band, layer, -1, NULL, NULL, NULL) == CE_None;
    for (OGRFeatureH part; ok && (part = OGR_L_GetNextFeature(layer)); OGR_F_Destroy(part))
        OGR_G_AddGeometry(outline, OGR_F_GetGeometryRef(part));
    if (layer)
        GDALDatasetDeleteLayer(outliner->scratch, 0);
    GDALClose(raster);
    return ok;
}

// Copies every vertex out of the outline, or with `back` into it, and counts them. With no `x` it only
// counts.
static int64_t move_vertices(OGRGeometryH outline, double *x, double *y, bool back)
{
    int64_t at = 0;
    for (int part = 0; part < OGR_G_GetGeometryCount(outline); part++) {
        OGRGeometryH polygon = OGR_G_GetGeometryRef(outline, part);
        for (int i = 0; i < OGR_G_GetGeometryCount(polygon); i++) {
            OGRGeometryH ring = OGR_G_GetGeometryRef(polygon, i);
            const int count = OGR_G_GetPointCount(ring);
            if (x && back)
                OGR_G_SetPoints(ring, count, x + at, sizeof *x, y + at, sizeof *y, NULL, 0);
            else if (x)
                OGR_G_GetPoints(ring, x + at, sizeof *x, y + at, sizeof *y, NULL, 0);
            at += count;
        }
    }
    return at;
}

// Longitudes stay continuous over the date line, where GeoJSON's driver then cuts the outline.
static bool place(const Outliner *outliner, OGRGeometryH outline, Error *error)
{
    Arena arena = {0};
    const int64_t count = move_vertices(outline, NULL, NULL, false);
    double *x = arena_alloc(&arena, 2 * count, sizeof *x, error);
    if (!x)
        return false;
    double *y = x + count;
    move_vertices(outline, x, y, false);
    bool ok = outliner->transform(outliner->user, count, x, y, error);
    for (int64_t i = 0; ok && i < count; i++) {
        x[i] = x[0] + remainder(x[i] - x[0], 360);
        ok = isfinite(x[i] + y[i]) || FAIL(error, STATUS_FILE,
                                           "%s: a plume lies where its cube has no "
                                           "coordinates; list the plumes in a .csv file",
                                           outliner->path);
    }
    move_vertices(outline, x, y, true);
    arena_free(&arena);
    return ok;
}

static bool add_plume(const Outliner *outliner, OGRLayerH layer, const PlumeList *list, int64_t index,
                      Error *error)
{
    OGRFeatureH feature = OGR_F_Create(OGR_L_GetLayerDefn(layer));
    for (int field = 0, column = 0; field < PLUME_FIELDS; field++) {
        const double value = plume_field(list, index, field, 1);
        if (plume_field_name(list, field) && isnan(value))
            OGR_F_SetFieldNull(feature, column++);
        else if (plume_field_name(list, field))
            OGR_F_SetFieldDouble(feature, column++, value);
    }
    bool ok = true;
    // A look-up table may show none of a plume's pixels.
    if (list->items[index].run_count) {
        OGRGeometryH outline = OGR_G_CreateGeometry(wkbMultiPolygon);
        ok = trace(outliner, &list->items[index], outline) && place(outliner, outline, error);
        OGR_F_SetGeometryDirectly(feature, outline);
    }
    ok = ok && OGR_L_CreateFeature(layer, feature) == OGRERR_NONE;
    OGR_F_Destroy(feature);
    return ok;
}

static OGRLayerH create_layer(GDALDatasetH dataset, bool is_json, const PlumeSummary *plume)
{
    const char *description = plume->description;
    char *redacted = redact_copy(&description);
    char **options = CSLSetNameValue(NULL, "DESCRIPTION", description);
    free(redacted);
    if (is_json)
        options = CSLSetNameValue(options, "RFC7946", "YES");
    OGRSpatialReferenceH degrees = OSRNewSpatialReference(SRS_WKT_WGS84_LAT_LONG);
    OSRSetAxisMappingStrategy(degrees, OAMS_TRADITIONAL_GIS_ORDER);
    OGRLayerH layer = GDALDatasetCreateLayer(dataset, "plumes", degrees, wkbMultiPolygon, options);
    OSRRelease(degrees);
    CSLDestroy(options);
    for (int field = 0; layer && field < PLUME_FIELDS; field++) {
        const char *name = plume_field_name(plume->list, field);
        if (!name)
            continue;
        OGRFieldDefnH definition = OGR_Fld_Create(name, field < PLUME_WHOLE_FIELDS ? OFTInteger64 : OFTReal);
        layer = OGR_L_CreateField(layer, definition, true) == OGRERR_NONE ? layer : NULL;
        OGR_Fld_Destroy(definition);
    }
    return layer;
}

static GDALDatasetH create_vectors(const char *driver_name, const char *name)
{
    GDALDriverH driver = driver_named(driver_name);
    return driver ? GDALCreate(driver, name, 0, 0, 0, GDT_Unknown, NULL) : NULL;
}

// The drivers want a name of their own kind, which a staged file lacks, so they write to memory.
bool write_outlines(FILE *file, const char *path, const PlumeSummary *plume, PointTransform *transform,
                    const void *user, Error *error)
{
    const bool is_json = !has_extension(path, ".gpkg");
    char name[64];
    snprintf(name, sizeof name, "/vsimem/hsicov-%p.%s", (void *)file, is_json ? "geojson" : "gpkg");
    Trap trap;
    // The transform may read an array, and that lock must be taken before a trap's own.
    trap_begin_locked(&trap);
    const Outliner outliner = {path, transform, user,
                               create_vectors(gdal_is_at_least(3, 11) ? "MEM" : "Memory", "")};
    GDALDatasetH dataset = outliner.scratch ? create_vectors(is_json ? "GeoJSON" : "GPKG", name) : NULL;
    OGRLayerH layer = dataset ? create_layer(dataset, is_json, plume) : NULL;
    bool ok = layer;
    for (int64_t i = 0; ok && i < plume->list->count; i++)
        ok = add_plume(&outliner, layer, plume->list, i, error);
    GDALClose(dataset);
    GDALClose(outliner.scratch);
    vsi_l_offset size = 0;
    GByte *bytes = VSIGetMemFileBuffer(name, &size, true);
    if (ok && bytes)
        fwrite(bytes, 1, (size_t)size, file);
    ok = ok && bytes;
    VSIFree(bytes);
    if (!trap_end_writing(&trap, path, error))
        return false;
    return ok || FAIL(error, STATUS_FILE, "%s: this GDAL cannot write that format; write a .csv file instead",
                      path);
}
