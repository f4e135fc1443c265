#include "io/gdal/map/georeference.h"

#include <gdal_alg.h>
#include <string.h>

_Static_assert(offsetof(GDALRPCInfoV2, dfMIN_LONG) == RPC_COUNT * sizeof(double), "it starts with the RPCs");

static bool get_control_points(GDALDatasetH dataset, Georeference *georeference, Arena *arena, Error *error)
{
    const int count = GDALGetGCPCount(dataset);
    const GDAL_GCP *found = GDALGetGCPs(dataset);
    ControlPoint *points = arena_alloc(arena, count, sizeof *points, error);
    if (!points)
        return false;
    for (int i = 0; i < count; i++)
        points[i] = (ControlPoint){found[i].dfGCPPixel, found[i].dfGCPLine, found[i].dfGCPX, found[i].dfGCPY,
                                   found[i].dfGCPZ};
    georeference->points = points;
    georeference->point_count = count;
    return true;
}

bool dataset_georeference(GDALDatasetH dataset, Georeference *georeference, Arena *arena, Error *error)
{
    georeference->has_transform = GDALGetGeoTransform(dataset, georeference->transform) == CE_None;
    georeference->has_geolocation = GDALGetMetadata(dataset, "GEOLOCATION");
    const bool by_points = !georeference->has_transform && GDALGetGCPCount(dataset) > 0;
    if (by_points && !get_control_points(dataset, georeference, arena, error))
        return false;
    const char *wkt = by_points ? GDALGetGCPProjection(dataset) : GDALGetProjectionRef(dataset);
    if (wkt && *wkt)
        georeference->wkt = arena_format(arena, error, "%s", wkt);
    CSLConstList items = (CSLConstList)GDALGetMetadata(dataset, "RPC");
    GDALRPCInfoV2 rpc;
    if (items && GDALExtractRPCInfoV2(items, &rpc))
        georeference->rpc = arena_copy(arena, &rpc, RPC_COUNT, sizeof(double), error);
    return !error->status;
}

static bool set_control_points(GDALDatasetH dataset, const Georeference *georeference)
{
    GDAL_GCP *points = VSI_CALLOC_VERBOSE((size_t)georeference->point_count, sizeof *points);
    if (!points)
        return false;
    for (int64_t i = 0; i < georeference->point_count; i++) {
        const ControlPoint point = georeference->points[i];
        points[i] = (GDAL_GCP){(char *)"", (char *)"", point.sample, point.line, point.x, point.y, point.z};
    }
    const char *wkt = georeference->wkt ? georeference->wkt : "";
    const CPLErr result = GDALSetGCPs(dataset, (int)georeference->point_count, points, wkt);
    VSIFree(points);
    return result == CE_None;
}

static bool set_rpc(GDALDatasetH dataset, const double *coefficients)
{
    // A negative error is an unknown one.
    GDALRPCInfoV2 rpc = {.dfMIN_LONG = -180,
                         .dfMIN_LAT = -90,
                         .dfMAX_LONG = 180,
                         .dfMAX_LAT = 90,
                         .dfERR_BIAS = -1,
                         .dfERR_RAND = -1};
    memcpy(&rpc, coefficients, RPC_COUNT * sizeof *coefficients);
    char **items = RPCInfoV2ToMD(&rpc);
    const CPLErr result = GDALSetMetadata(dataset, (CSLConstList)items, "RPC");
    CSLDestroy(items);
    return result == CE_None;
}

bool dataset_set_georeference(GDALDatasetH dataset, const Georeference *georeference)
{
    if (georeference->rpc && !set_rpc(dataset, georeference->rpc))
        return false;
    if (!georeference->has_transform)
        return !georeference->point_count || set_control_points(dataset, georeference);
    double transform[6];
    memcpy(transform, georeference->transform, sizeof transform);
    if (GDALSetGeoTransform(dataset, transform) != CE_None)
        return false;
    return !georeference->wkt || GDALSetProjection(dataset, georeference->wkt) == CE_None;
}

static GDALDatasetH dataset_of_grid(const MapGrid *grid)
{
    GDALDatasetH dataset = GDALCreate(driver_for_writing(DRIVERS_MEMORY), "", (int)grid->samples,
                                      (int)grid->lines, 0, GDT_Byte, NULL);
    if (!dataset || dataset_set_georeference(dataset, &grid->georeference))
        return dataset;
    GDALClose(dataset);
    return NULL;
}

void *transformer_between(const MapGrid *source, const MapGrid *target)
{
    // With no terrain model, the scene's middle height is the best guess. GDAL's is sea level.
    const double *rpc = target->georeference.rpc ? target->georeference.rpc : source->georeference.rpc;
    char **options =
        CSLSetNameValue(NULL, "RPC_HEIGHT", CPLSPrintf("%.17g", rpc ? rpc[RPC_HEIGHT_OFFSET] : 0));
    if (!source->lines)
        options = CSLSetNameValue(options, "SRC_SRS", source->georeference.wkt);
    GDALDatasetH from = source->lines ? dataset_of_grid(source) : NULL, to = dataset_of_grid(target);
    const bool made = to && (from || !source->lines);
    void *transformer = made ? GDALCreateGenImgProjTransformer2(from, to, options) : NULL;
    GDALClose(from);
    GDALClose(to);
    CSLDestroy(options);
    return transformer;
}
