#include "io/gdal/array/grid.h"

#include "io/common/number_text.h"
#include "io/gdal/array/item.h"
#include "io/gdal/entries.h"
#include "io/gdal/map/georeference.h"

#include <math.h>
#include <ogr_srs_api.h>

static bool set_epsg(const ItemFinder *finder, long double code, Georeference *georeference, Error *error)
{
    OGRSpatialReferenceH system = OSRNewSpatialReference(NULL);
    char *wkt = NULL;
    if (code > 0 && code < INT32_MAX && OSRImportFromEPSG(system, (int)code) == OGRERR_NONE &&
        OSRExportToWkt(system, &wkt) == OGRERR_NONE)
        georeference->wkt = arena_format(finder->arena, error, "%s", wkt);
    else
        error_set(error, STATUS_FILE,
                  "%s: GDAL does not know its coordinate system, EPSG:%.0Lf; check PROJ's data",
                  finder->cube->path, code);
    CPLFree(wkt);
    OSRRelease(system);
    return !error->status;
}

// A coordinate system that is known already is kept.
static bool take_crs(const ItemFinder *finder, const char *place, Georeference *georeference, Error *error)
{
    if (georeference->wkt)
        return true;
    const Attribute crs = item_find(finder, place, error);
    if (crs.numbers && crs.count == 1)
        return set_epsg(finder, crs.numbers[0], georeference, error);
    georeference->wkt = crs.text && *crs.text ? crs.text : NULL;
    return !error->status;
}

static void set_north_up(Georeference *georeference, double west, double north, double width, double height)
{
    const double transform[] = {west, width, 0, north, 0, -height};
    memcpy(georeference->transform, transform, sizeof transform);
    georeference->has_transform = true;
}

// Coordinates come before a stated transform, as that goes stale when the array is cropped. But where the two
// differ by only about half a pixel, the coordinates are those of the corners, and the stated one is right.
static bool take_transform(const ItemFinder *finder, const char *place, Georeference *georeference,
                           Error *error)
{
    double stated[6];
    if (!item_numbers(finder, place, 6, stated, error))
        return !error->status;
    const double *found = georeference->transform;
    const bool near = fabs(found[0] - stated[0]) < 0.75 * fabs(stated[1]) &&
                      fabs(found[3] - stated[3]) < 0.75 * fabs(stated[5]) &&
                      fabs(found[1] / stated[1] - 1) < 0.01 && fabs(found[5] / stated[5] - 1) < 0.01;
    if (near || !georeference->has_transform)
        memcpy(georeference->transform, stated, sizeof stated);
    georeference->has_transform = true;
    return true;
}

// Returns the full name of the array that holds an axis's coordinates, or NULL.
static const char *coordinates_of(const ItemFinder *finder, int axis)
{
    const Variable *chosen = finder->catalogue->chosen;
    const int64_t length = chosen->shape.sizes[axis];
    return length > 1 ? item_nearest(finder, chosen->dimensions[axis], length) : NULL;
}

// Plain "degrees" may be those of a rotated pole.
static bool is_longitude_or_latitude(const Attribute *coordinates)
{
    static const char *const units[] = {"degrees_east", "degree_east",   "degrees_E",
                                        "degree_E",     "degrees_north", "degree_north",
                                        "degrees_N",    "degree_N",      NULL};
    return coordinates->units && CSLFindString((CSLConstList)units, coordinates->units) >= 0;
}

typedef struct {
    const double *centres; // or NULL
    bool even, in_degrees;
    bool unwritten;
    double edge, step; // the edge is the outer one of the first pixel
} Spacing;

// Coordinates are even if each lies in its own pixel. GDAL looks only at the first of them, and is so strict
// there that it drops those that were rounded to float32 or to a few decimals.
static Spacing spacing_of(const ItemFinder *finder, int axis, Error *error)
{
    const Attribute item = item_find(finder, coordinates_of(finder, axis), &(Error){0});
    double *centres = item.numbers ? arena_alloc(finder->arena, item.count, sizeof *centres, error) : NULL;
    if (!centres)
        return (Spacing){0};
    const long double first = item.numbers[0],
                      step = (item.numbers[item.count - 1] - first) / (item.count - 1);
    Spacing spacing = {.centres = centres,
                       .even = isfinite(step) && step != 0,
                       .in_degrees = is_longitude_or_latitude(&item),
                       .edge = (double)(first - step / 2),
                       .step = (double)step};
    bool varies = false;
    for (int64_t i = 0; i < item.count; i++) {
        varies |= !isnan(item.numbers[i]) && item.numbers[i] != first;
        centres[i] = (double)item.numbers[i];
        spacing.even &= fabsl(item.numbers[i] - first - i * step) < fabsl(step) / 2;
    }
    // Coordinates that were declared and never written hold their fill value throughout.
    return varies ? spacing : (Spacing){.unwritten = true};
}

// GDAL reads no grid_mapping in Zarr or plain HDF5, and no GeoTransform in any of its arrays.
static bool take_grid_mapping(const ItemFinder *finder, bool unwritten, Georeference *georeference,
                              Error *error)
{
    const char *name = item_find(finder, "@grid_mapping", error).text;
    if (!name)
        return !error->status;
    const char *path = item_nearest(finder, CPLGetFilename(name), 1);
    if (!path)
        return true;
    if (!take_crs(finder, arena_format(finder->arena, error, "%s@crs_wkt", path), georeference, error))
        return false;
    if (!take_crs(finder, arena_format(finder->arena, error, "%s@spatial_ref", path), georeference, error))
        return false;
    if (georeference->has_transform || (!unwritten && coordinates_of(finder, finder->catalogue->sample_axis)))
        return true;
    return take_transform(finder, arena_format(finder->arena, error, "%s@GeoTransform", path), georeference,
                          error);
}

static bool runs_east(GDALMDArrayH array, int axis)
{
    static const char *const names[] = {"x", "lon", "longitude", "easting", NULL};
    size_t rank = 0;
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &rank);
    const bool east = EQUAL(GDALDimensionGetType(dimensions[axis]), "HORIZONTAL_X") ||
                      CSLFindString((CSLConstList)names, GDALDimensionGetName(dimensions[axis])) >= 0;
    GDALReleaseDimensions(dimensions, rank);
    return east;
}

static bool locate_by_coordinates(const ItemFinder *finder, Georeference *georeference, Error *error)
{
    const Catalogue *catalogue = finder->catalogue;
    // Where x comes before y, each line is a column of the map.
    const bool transposed = runs_east(finder->catalogue->array, catalogue->line_axis);
    const int x = transposed ? catalogue->line_axis : catalogue->sample_axis;
    const int y = transposed ? catalogue->sample_axis : catalogue->line_axis;
    GDALDatasetH view = GDALMDArrayAsClassicDataset(finder->catalogue->array, (size_t)x, (size_t)y);
    if (!view)
        return FAIL(error, STATUS_FILE, "%s: GDAL cannot read the coordinates of %s", finder->cube->path,
                    finder->cube->variable);
    const bool ok = dataset_georeference(view, georeference, finder->arena, error);
    GDALClose(view);
    if (!ok)
        return false;
    const Spacing east = spacing_of(finder, x, error), north = spacing_of(finder, y, error);
    if (error->status)
        return false;
    georeference->line_centres = transposed ? east.centres : north.centres;
    georeference->sample_centres = transposed ? north.centres : east.centres;
    if ((east.centres && !east.even) || (north.centres && !north.even)) {
        georeference->has_transform = false;
        georeference->has_geolocation = true;
        return true;
    }
    if (east.unwritten || north.unwritten)
        georeference->has_transform = false;
    if (!georeference->has_transform && east.centres && north.centres)
        set_north_up(georeference, east.edge, north.edge, east.step, -north.step);
    if (catalogue->product &&
        !take_transform(finder, catalogue->product->grid.places[0], georeference, error))
        return false;
    if (!take_grid_mapping(finder, east.unwritten && north.unwritten, georeference, error))
        return false;
    if (!georeference->wkt && east.in_degrees && north.in_degrees &&
        !set_epsg(finder, 4326, georeference, error))
        return false;
    const char *arrays = item_find(finder, "@coordinates", error).text;
    georeference->has_geolocation |= arrays && strcasestr(arrays, "lat");
    double *t = georeference->transform;
    if (transposed)
        memcpy(t, (double[]){t[0], t[2], t[1], t[3], t[5], t[4]}, sizeof georeference->transform);
    return true;
}

static bool locate_by_map_info(const ItemFinder *finder, const char *place, Georeference *georeference,
                               Error *error)
{
    const char *text = item_find(finder, place, error).text;
    if (!text)
        return !error->status;
    const char *keys = arena_format(finder->arena, error, "map info = {%s}\n", text);
    return keys && read_map_keys(finder->cube, keys, georeference, finder->arena, error);
}

// Reads the numbers after `key`, as in "Key=(1,2)".
static bool eos_numbers(const char *text, const char *key, int count, double *numbers)
{
    const char *at = strstr(text, key), *end = at ? at + strlen(key) : NULL;
    for (int i = 0; at && i < count; i++) {
        at = end + strspn(end, "(, ");
        numbers[i] = (double)number_parse(at, &end);
        if (end == at)
            return false;
    }
    return at != NULL;
}

static bool locate_by_eos(const ItemFinder *finder, const Product *product, Georeference *georeference,
                          Error *error)
{
    const char *text = item_find(finder, product->grid.places[0], error).text;
    double first[2], last[2], zone = 0;
    // A geographic grid spells its corners in packed degrees, so only UTM is read.
    if (!text || !strstr(text, "GCTP_UTM"))
        return !error->status;
    if (!eos_numbers(text, "UpperLeftPointMtrs=", 2, first) || !eos_numbers(text, "LowerRightMtrs=", 2, last))
        return true;
    set_north_up(georeference, first[0], first[1], (last[0] - first[0]) / (double)finder->cube->samples,
                 (first[1] - last[1]) / (double)finder->cube->lines);
    if (!take_crs(finder, product->grid.crs, georeference, error))
        return false;
    if (georeference->wkt || !eos_numbers(text, "ZoneCode=", 1, &zone))
        return true;
    return set_epsg(finder, zone > 0 ? 32600 + zone : 32700 - zone, georeference, error);
}

static bool locate_by_first_centre(const ItemFinder *finder, const Product *product,
                                   Georeference *georeference, Error *error)
{
    const double size = product->grid.pixel_size;
    double east = 0, north = 0;
    if (item_numbers(finder, product->grid.places[0], 1, &east, error) &&
        item_numbers(finder, product->grid.places[1], 1, &north, error))
        set_north_up(georeference, east - size / 2, north + size / 2, size, size);
    return !error->status;
}

static bool locate(const ItemFinder *finder, Georeference *georeference, Error *error)
{
    const Product *product = finder->catalogue->product;
    if (!product)
        return locate_by_coordinates(finder, georeference, error);
    if (product->grid.kind == GRID_MAP_INFO)
        return locate_by_map_info(finder, product->grid.places[0], georeference, error);
    if (product->grid.kind == GRID_HDF_EOS)
        return locate_by_eos(finder, product, georeference, error);
    const bool ok = product->grid.kind == GRID_FIRST_CENTRE
                        ? locate_by_first_centre(finder, product, georeference, error)
                        : locate_by_coordinates(finder, georeference, error);
    return ok && take_crs(finder, product->grid.crs, georeference, error);
}

// Reads the corners of the first array that has one of the names and the cube's lines and samples.
static bool read_corners(const ItemFinder *finder, const char *const *names, double (*corners)[2], int which)
{
    const Cube *cube = finder->cube;
    const Variable *plane = finder->catalogue->variables;
    while (plane &&
           (plane->shape.rank != 2 || plane->shape.sizes[0] != cube->lines ||
            plane->shape.sizes[1] != cube->samples || CSLFindString((CSLConstList)names, plane->name) < 0))
        plane = plane->next;
    GDALMDArrayH array =
        plane ? GDALGroupOpenMDArrayFromFullname(finder->catalogue->root, plane->path, NULL) : NULL;
    GDALExtendedDataTypeH type = GDALExtendedDataTypeCreate(GDT_Float64);
    bool ok = array;
    for (int corner = 0; ok && corner < 4; corner++) {
        const GUInt64 start[] = {(GUInt64)(corner / 2 * (cube->lines - 1)),
                                 (GUInt64)(corner % 2 * (cube->samples - 1))};
        ok = GDALMDArrayRead(array, start, (size_t[]){1, 1}, NULL, NULL, type, &corners[corner][which], NULL,
                             0);
    }
    GDALExtendedDataTypeRelease(type);
    GDALMDArrayRelease(array);
    return ok;
}

bool array_georeference(const ItemFinder *finder, Georeference *georeference, Error *error)
{
    static const char *const latitudes[] = {"lat", "latitude", NULL}, *const longitudes[] = {
                                                                          "lon", "longitude", NULL};
    double(*corners)[2] = arena_alloc(finder->arena, 4, sizeof *corners, error);
    if (!corners || !locate(finder, georeference, error))
        return false;
    if (!georeference->has_transform && read_corners(finder, latitudes, corners, 0) &&
        read_corners(finder, longitudes, corners, 1))
        georeference->corners = (const double(*)[2])corners;
    return true;
}
