#include "io/write/raster_formats.h"
#include "io/write/text.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <gdal.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_BYTES = 64 };

static bool create_probe(const char *name, const Georeference *georeference)
{
    GDALDatasetH probe = GDALCreate(GDALGetDriverByName("ENVI"), name, 2, 2, 1, GDT_Float32, NULL);
    if (!probe)
        return false;
    double transform[6];
    memcpy(transform, georeference->transform, sizeof transform);
    const bool ok = GDALSetGeoTransform(probe, transform) == CE_None &&
                    (!georeference->wkt || GDALSetProjection(probe, georeference->wkt) == CE_None);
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
        near &= drift <= 0.01 * hypot(want[i + 1], want[i + 2]); // of a pixel, at the far corner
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
static bool put_georeference(FILE *header, const char *path, const RasterLayout *layout, Error *error)
{
    char folder[NAME_BYTES], data[2 * NAME_BYTES], text[2 * NAME_BYTES];
    snprintf(folder, sizeof folder, "/vsimem/hsicov-raster-%" PRIxPTR, (uintptr_t)header);
    snprintf(data, sizeof data, "%s/probe.img", folder);
    snprintf(text, sizeof text, "%s/probe.hdr", folder);
    VSIMkdir(folder, 0700);
    const bool ok =
        create_probe(data, &layout->georeference) && reads_back(data, layout) && copy_map_lines(header, text);
    VSIRmdirRecursive(folder);
    return ok ||
           FAIL(error, STATUS_FILE,
                "%s: an ENVI header cannot hold the input's georeferencing; write a .tif instead", path);
}

bool raster_put_envi_header(FILE *header, const char *path, const RasterLayout *layout, Error *error)
{
    put_envi_layout(header, layout->window.samples, layout->window.lines, layout->bands, ENVI_FLOAT32);
    fputs("data ignore value = nan\n", header);
    if (layout->description) {
        fputs("description = {", header);
        put_envi_text(header, layout->description, "");
        fputs("}\n", header);
    }
    if (layout->band_names) {
        fputs("band names = {", header);
        for (int64_t band = 0; band < layout->bands; band++) {
            put_envi_separator(header, band);
            put_envi_text(header, layout->band_names[band], ",");
        }
        fputs("}\n", header);
    }
    return !layout->georeference.has_transform || put_georeference(header, path, layout, error);
}
