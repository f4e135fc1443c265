// Converts between a georeference and the keys that spell it in an ENVI header.
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"
#include "io/gdal/map/georeference.h"

#include <inttypes.h>
#include <math.h>
#include <ogr_srs_api.h>
#include <stdatomic.h>
#include <string.h>

enum { NAME_BYTES = 64 };

static bool points_are_degrees(const Georeference *georeference)
{
    for (int64_t i = 0; i < georeference->point_count; i++)
        if (fabs(georeference->points[i].x) > 360 || fabs(georeference->points[i].y) > 90)
            return false;
    return georeference->point_count > 0;
}

// GDAL opens a tidy copy of the header, beside a stub for the data.
bool read_map_keys(const Cube *cube, const char *map_keys, Georeference *georeference, Arena *arena,
                   Error *error)
{
    static atomic_ulong serial;
    char data[64], header[sizeof data + 4], stub[2] = {0};
    snprintf(data, sizeof data, "/vsimem/hsicov-envi-%lu", serial++);
    snprintf(header, sizeof header, "%s.hdr", data);
    // The copy has one band of bytes, as GDAL allocates a line for each band, and 3.6 lacks ENVI's 64-bit
    // integers.
    char *text = arena_format(arena, error,
                              "ENVI\nsamples = %" PRId64 "\nlines = %" PRId64
                              "\nbands = 1\ndata type = 1\ninterleave = bsq\nbyte order = 0\n%s",
                              cube->samples, cube->lines, map_keys);
    if (!text)
        return false;
    Trap trap;
    trap_begin(&trap);
    CPLSetThreadLocalConfigOption("RAW_CHECK_FILE_SIZE", "NO");
    CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", "NO");
    VSIFCloseL(VSIFileFromMemBuffer(data, (GByte *)stub, sizeof stub, FALSE));
    VSIFCloseL(VSIFileFromMemBuffer(header, (GByte *)text, strlen(text), FALSE));
    const char *const siblings[] = {CPLGetFilename(data), CPLGetFilename(header), NULL};
    GDALDatasetH dataset = dataset_open(data, DRIVERS_ENVI, siblings);
    const bool ok = dataset ? dataset_georeference(dataset, georeference, arena, error)
                            : trap_report(&trap, cube->path, "GDAL cannot read its map info", error);
    GDALClose(dataset);
    VSIUnlink(data);
    VSIUnlink(header);
    trap_end(&trap);
    // ENVI's control points are longitudes and latitudes, but some writers put other coordinates there.
    if (ok && !georeference->wkt && points_are_degrees(georeference))
        georeference->wkt = SRS_WKT_WGS84_LAT_LONG;
    return ok;
}

static bool create_probe(const char *name, const Georeference *georeference)
{
    GDALDatasetH probe = GDALCreate(driver_for_writing(DRIVERS_ENVI), name, 2, 2, 1, GDT_Float32, NULL);
    if (!probe)
        return false;
    const bool ok = dataset_set_georeference(probe, georeference);
    GDALClose(probe);
    return ok;
}

// `map info` has no shear, and GDAL drops what it cannot say with a mere warning.
static bool reads_back(const char *name, const RasterLayout *layout)
{
    GDALDatasetH probe = GDALOpenEx(name, GDAL_OF_RASTER, (const char *[]){"ENVI", NULL}, NULL, NULL);
    if (!probe)
        return false;
    double got[6] = {0, 1, 0, 0, 0, 1};
    (void)GDALGetGeoTransform(probe, got);
    GDALClose(probe);
    const double *want = layout->georeference.transform;
    bool near = true;
    for (int i = 0; i < 6; i += 3) {
        const double drift = fabs(got[i] - want[i]) +
                             fabs(got[i + 1] - want[i + 1]) * (double)layout->window.samples +
                             fabs(got[i + 2] - want[i + 2]) * (double)layout->window.lines;
        // The far corner may be off by a hundredth of a pixel.
        near &= drift <= 0.01 * hypot(want[i + 1], want[i + 2]);
    }
    return near;
}

static bool copy_map_lines(FILE *header, const char *name)
{
    static const char *const keys[] = {"map info", "projection info", "coordinate system string"};
    char **lines = CSLLoad(name);
    const bool loaded = lines;
    for (char **line = lines; line && *line; line++)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (STARTS_WITH(*line, keys[i]))
                fprintf(header, "%s\n", *line);
    CSLDestroy(lines);
    return loaded;
}

// GDAL knows how ENVI spells a coordinate system, so it writes a tiny raster in memory to copy from.
bool write_map_keys(FILE *header, const char *path, const RasterLayout *layout, Error *error)
{
    char folder[NAME_BYTES], data[2 * NAME_BYTES], text[2 * NAME_BYTES];
    snprintf(folder, sizeof folder, "/vsimem/hsicov-raster-%" PRIxPTR, (uintptr_t)header);
    snprintf(data, sizeof data, "%s/probe.img", folder);
    snprintf(text, sizeof text, "%s/probe.hdr", folder);
    Trap trap;
    trap_begin_writing(&trap);
    VSIMkdir(folder, 0700);
    Georeference transform = layout->georeference;
    transform.rpc = NULL; // GDAL would write them in place of the map info
    const bool expressible = create_probe(data, &transform) && reads_back(data, layout);
    const bool ok = expressible && copy_map_lines(header, text);
    VSIRmdirRecursive(folder);
    if (!trap_end_writing(&trap, path, error))
        return false;
    return ok ||
           FAIL(error, STATUS_FILE,
                "%s: an ENVI header cannot hold the input's georeferencing; write a .tif instead", path);
}
