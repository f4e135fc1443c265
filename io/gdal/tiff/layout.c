// Makes an empty GeoTIFF and finds where its pixels go. It also recognises the files that it has made.
#include "base/redact.h"
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"
#include "io/gdal/map/georeference.h"
#include "io/gdal/tiff/chunks.h"

#include <inttypes.h>
#include <math.h>

#define STRIP_BYTES (256 * KIB)
#define DESCRIPTION_TAG "TIFFTAG_IMAGEDESCRIPTION"

static int64_t line_bytes(const RasterLayout *layout)
{
    return layout->window.samples * legend_value_bytes(layout->legend);
}

// The TIFF strips share the lines evenly, so that the last one wastes little room.
static int64_t strip_lines(const RasterLayout *layout)
{
    const int64_t most = max64(1, STRIP_BYTES / line_bytes(layout));
    return divide_up(layout->window.lines, divide_up(layout->window.lines, most));
}

static bool set_colours(GDALDatasetH tiff, Legend legend)
{
    GDALColorTableH table = GDALCreateColorTable(GPI_RGB);
    for (int label = 0; label <= legend.last; label++) {
        const Colour colour = class_colour(label);
        GDALSetColorEntry(table, label,
                          &(GDALColorEntry){colour.rgb[0], colour.rgb[1], colour.rgb[2], UINT8_MAX});
    }
    const bool ok = GDALSetRasterColorTable(GDALGetRasterBand(tiff, 1), table) == CE_None;
    GDALDestroyColorTable(table);
    return ok;
}

// On closing, GDAL gives every TIFF strip its place. With no nodata value yet, it does not fill them.
static bool create(const char *name, const RasterLayout *layout)
{
    static const GDALDataType types[] = {[1] = GDT_Byte, [2] = GDT_UInt16, [4] = GDT_Float32};
    char height[48];
    snprintf(height, sizeof height, "BLOCKYSIZE=%" PRId64, strip_lines(layout));
    char *options[] = {"INTERLEAVE=BAND", "BIGTIFF=IF_SAFER", "ENDIANNESS=LITTLE", height, NULL};
    GDALDatasetH tiff = GDALCreate(driver_for_writing(DRIVERS_TIFF), name, (int)layout->window.samples,
                                   (int)layout->window.lines, (int)layout->bands,
                                   types[legend_value_bytes(layout->legend)], options);
    const bool ok = tiff && (!layout->legend.last || set_colours(tiff, layout->legend));
    GDALClose(tiff);
    return ok;
}

static void set_number(GDALRasterBandH handle, const char *key, double value, const char *domain)
{
    GDALSetMetadataItem(handle, key, CPLSPrintf("%.15g", value), domain);
}

// The values go both under the names that GDAL gives an ENVI header's keys, and under GDAL's own.
static void describe_spectral_band(GDALRasterBandH handle, const Cube *cube, int band)
{
    if (cube->wavelengths) {
        set_number(handle, "wavelength", cube->wavelengths[band], NULL);
        GDALSetMetadataItem(handle, "wavelength_units", "Nanometers", NULL);
        set_number(handle, "CENTRAL_WAVELENGTH_UM", cube->wavelengths[band] / 1000, "IMAGERY");
    }
    if (cube->fwhm) {
        set_number(handle, "fwhm", cube->fwhm[band], NULL);
        set_number(handle, "FWHM_UM", cube->fwhm[band] / 1000, "IMAGERY");
    }
    if (cube->good)
        set_number(handle, "bbl", cube->good[band], NULL);
    if (cube->gains || cube->offsets || cube->scale_factor != 1) {
        const BandScaling scaling = cube_scaling(cube, band);
        GDALSetRasterScale(handle, scaling.gain / scaling.factor);
        GDALSetRasterOffset(handle, scaling.offset / scaling.factor);
    }
}

static bool describe(GDALDatasetH tiff, const RasterLayout *layout)
{
    const char *description = layout->description ? layout->description : "";
    char *redacted = redact_copy_to_show(&description);
    bool ok = GDALSetMetadataItem(tiff, DESCRIPTION_TAG, description, NULL) == CE_None;
    free(redacted);
    for (int band = 0; ok && band < layout->bands; band++) {
        GDALRasterBandH handle = GDALGetRasterBand(tiff, band + 1);
        if (layout->band_names)
            GDALSetDescription(handle, layout->band_names[band]);
        if (layout->spectral)
            describe_spectral_band(handle, layout->spectral, band);
        // These stay with a file that is copied without its .aux.xml.
        for (int i = 0; i < layout->legend.names.count; i++)
            GDALSetMetadataItem(handle, CPLSPrintf("CLASS_%d", i + 1), layout->legend.names.items[i], NULL);
        ok = GDALSetRasterNoDataValue(handle, layout->legend.last ? 0 : NAN) == CE_None;
    }
    return ok && dataset_set_georeference(tiff, &layout->georeference);
}

static bool find_bands(GDALDatasetH tiff, const RasterLayout *layout, int64_t *band_starts)
{
    bool unbroken = true;
    for (int band = 0; unbroken && band < layout->bands; band++) {
        int width, height;
        GDALGetBlockSize(GDALGetRasterBand(tiff, band + 1), &width, &height);
        band_starts[band] = tiff_chunk_item(tiff, "OFFSET", band, 0, 0);
        unbroken = band_starts[band] > 0 && width == layout->window.samples;
        for (int64_t strip = 1; unbroken && strip * height < layout->window.lines; strip++)
            unbroken = tiff_chunk_item(tiff, "OFFSET", band, 0, strip) ==
                       band_starts[band] + strip * height * line_bytes(layout);
    }
    return unbroken;
}

static GDALDatasetH reopen(const char *name, unsigned access)
{
    // The list of siblings keeps GDAL from looking for side files.
    return GDALOpenEx(name, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR | access, (const char *[]){"GTiff", NULL},
                      NULL, (const char *[]){CPLGetFilename(name), NULL});
}

bool lay_out_tiff(const char *name, const char *path, const RasterLayout *layout, int64_t *band_starts,
                  Error *error)
{
    Trap trap;
    trap_begin_writing(&trap);
    GDALDatasetH tiff = create(name, layout) ? reopen(name, GDAL_OF_UPDATE) : NULL;
    bool ok = tiff && describe(tiff, layout);
    GDALClose(tiff);
    tiff = ok ? reopen(name, GDAL_OF_READONLY) : NULL;
    ok = tiff && find_bands(tiff, layout, band_starts);
    GDALClose(tiff);
    if (!trap_end_writing(&trap, path, error))
        return false;
    return ok ||
           FAIL(error, STATUS_FILE, "%s: GDAL did not lay out the GeoTIFF; write an .img instead", path);
}

bool add_tiff_keys(const char *name, const char *path, Paths keys, Error *error)
{
    Trap trap;
    trap_begin_writing(&trap);
    GDALDatasetH tiff = reopen(name, GDAL_OF_UPDATE);
    bool ok = tiff;
    for (int64_t i = 0; ok && i < keys.count; i++) {
        const char *key = keys.items[i], *equals = strchr(key, '=');
        ok = GDALSetMetadataItem(tiff, CPLSPrintf("%.*s", (int)(equals - key), key), equals + 1, NULL) ==
             CE_None;
    }
    GDALClose(tiff);
    if (!trap_end_writing(&trap, path, error))
        return false;
    return ok || FAIL(error, STATUS_FILE, "%s: GDAL did not take the metadata; write an .img instead", path);
}

bool tiff_is_own(const char *path)
{
    Trap trap;
    trap_begin(&trap);
    GDALDatasetH tiff = dataset_open(path, DRIVERS_TIFF, (const char *[]){CPLGetFilename(path), NULL});
    const char *description = tiff ? GDALGetMetadataItem(tiff, DESCRIPTION_TAG, NULL) : NULL;
    const bool own = description && STARTS_WITH(description, OWN_DESCRIPTION);
    GDALClose(tiff);
    trap_end(&trap);
    return own;
}
