#include "io/gdal/raster/metadata.h"

#include "io/common/metadata.h"
#include "io/common/number_text.h"
#include "io/common/wavelengths.h"
#include "io/gdal/raster/masked.h"
#include "io/gdal/raster/product.h"

#include <math.h>

typedef struct {
    GDALDatasetH dataset;
    const int *numbers; // GDAL's, of the cube's bands
    Cube *cube;
    Arena *arena;
} RasterBands;

static GDALRasterBandH get_band(const RasterBands *bands, int64_t band)
{
    return GDALGetRasterBand(bands->dataset, bands->numbers[band]);
}

static long double band_nodata(GDALRasterBandH band, SampleType cube_type)
{
    const GDALDataType type = GDALGetRasterDataType(band);
    int declared = 0;
    long double value = 0;
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 5, 0)
    if (type == GDT_Int64)
        value = GDALGetRasterNoDataValueAsInt64(band, &declared);
    else if (type == GDT_UInt64)
        value = GDALGetRasterNoDataValueAsUInt64(band, &declared);
    else
#endif
        value = GDALGetRasterNoDataValue(band, &declared);
    // Where bands differ in type, the value is widened as the pixels are.
    if (type == GDT_Float32 && cube_type != TYPE_FLOAT32)
        value = GDALAdjustValueToDataType(type, (double)value, NULL, NULL);
    return declared ? value : NAN;
}

// ISIS keeps the ends of each type for its null and its four codes of saturation.
static void set_isis_range(Cube *cube)
{
    static const struct {
        long double min, max;
    } ranges[] = {[TYPE_UINT8] = {1, 254},
                  [TYPE_UINT16] = {3, 65533},
                  [TYPE_INT16] = {-32763, 32767},
                  [TYPE_FLOAT32] = {-0x1.fffff4p127L, 0x1.fffffep127L}};
    if (cube->type >= COUNT_OF(ranges) || ranges[cube->type].max == 0)
        return;
    cube->nodata.min = (Bound){true, ranges[cube->type].min};
    cube->nodata.max = (Bound){true, ranges[cube->type].max};
}

// Where a VRT widens a float32 band, it writes the band's nodata value as it was typed, not rounded.
static void add_unrounded_fill(const RasterBands *bands, const long double *rounded, Error *problem)
{
    Cube *cube = bands->cube;
    for (int64_t band = 0; band < cube->bands; band++) {
        if (GDALGetRasterDataType(get_band(bands, band)) != GDT_Float32 || isnan(rounded[band]))
            continue;
        const double typed = GDALGetRasterNoDataValue(get_band(bands, band), NULL);
        if (typed != rounded[band] && !fill_values_add(&cube->nodata.fill, typed))
            error_set(problem, STATUS_FILE,
                      "%s: its bands have too many types and nodata values; give them one type", cube->path);
    }
}

static void get_nodata(const RasterBands *bands, Error *problem)
{
    Cube *cube = bands->cube;
    long double *values = arena_alloc(bands->arena, cube->bands, sizeof *values, problem);
    if (!values)
        return;
    for (int64_t band = 0; band < cube->bands; band++)
        values[band] = band_nodata(get_band(bands, band), cube->type);
    set_band_fill(cube, values);
    if (cube->type == TYPE_FLOAT64)
        add_unrounded_fill(bands, values, problem);
    if (EQUAL(cube->format, "ISIS3"))
        set_isis_range(cube);
}

// Reads one number from each band's metadata. Returns NULL if the first band has none, or after a problem.
static double *get_list(const RasterBands *bands, const char *key, const char *domain, Error *problem)
{
    if (!GDALGetMetadataItem(get_band(bands, 0), key, domain))
        return NULL;
    double *values = arena_alloc(bands->arena, bands->cube->bands, sizeof *values, problem);
    for (int64_t band = 0; values && band < bands->cube->bands; band++) {
        long double value = 0;
        if (!number_parse_all(GDALGetMetadataItem(get_band(bands, band), key, domain), &value)) {
            error_set(problem, STATUS_FILE,
                      "%s: band ⟨%d⟩ has no number for '%s'; choose bands by number with ⟦--bands⟧",
                      bands->cube->path, bands->numbers[band], key);
            return NULL;
        }
        values[band] = (double)value;
    }
    return values;
}

// Does as get_list, and falls back on a copy of an ENVI header's list, such as the EnMAP-Box keeps.
static double *get_envi_list(const RasterBands *bands, const char *key, Error *problem)
{
    double *values = get_list(bands, key, NULL, problem);
    const char *text = GDALGetMetadataItem(bands->dataset, key, "ENVI");
    if (values || problem->status != STATUS_OK || !text)
        return values;
    int64_t count = 0;
    const long double *numbers = numbers_parse(text, &count, bands->arena, problem);
    if (!numbers || count != bands->cube->bands)
        return NULL;
    values = arena_alloc(bands->arena, count, sizeof *values, problem);
    for (int64_t band = 0; values && band < count; band++)
        values[band] = (double)numbers[band];
    return values;
}

static double *get_named_wavelengths(const RasterBands *bands, Error *problem)
{
    double *values = arena_alloc(bands->arena, bands->cube->bands, sizeof *values, problem);
    for (int64_t band = 0; values && band < bands->cube->bands; band++) {
        const char *name = GDALGetDescription(get_band(bands, band));
        if (!wavelength_in_name(name, name + strlen(name), &values[band]))
            return NULL;
    }
    return values;
}

static void get_wavelengths(const RasterBands *bands, Error *problem)
{
    const char *units = GDALGetMetadataItem(get_band(bands, 0), "wavelength_units", NULL);
    units = units ? units : GDALGetMetadataItem(bands->dataset, "wavelength_units", NULL);
    units = units ? units : GDALGetMetadataItem(bands->dataset, "wavelength_units", "ENVI");
    double *values = get_envi_list(bands, "wavelength", problem);
    if (!values && problem->status == STATUS_OK) {
        values = get_list(bands, "CENTRAL_WAVELENGTH_UM", "IMAGERY", problem);
        units = "um";
    }
    if (!values && problem->status == STATUS_OK) {
        values = get_named_wavelengths(bands, problem);
        units = "nm";
    }
    const double nm = set_wavelengths(bands->cube, values, units, bands->cube->path, problem);
    Error no_fwhm = {0};
    double *fwhm = get_envi_list(bands, "fwhm", &no_fwhm);
    if (fwhm)
        set_fwhm(bands->cube, fwhm, NULL, nm);
    else
        set_fwhm(bands->cube, get_list(bands, "FWHM_UM", "IMAGERY", &no_fwhm), "um", nm);
}

static void get_good(const RasterBands *bands, Error *problem)
{
    Cube *cube = bands->cube;
    double *flags = get_envi_list(bands, "bbl", problem);
    // Newer versions of GDAL give an ENVI header's bbl under this name.
    if (!flags && problem->status == STATUS_OK &&
        GDALGetMetadataItem(get_band(bands, 0), "good_band", NULL)) {
        flags = arena_alloc(bands->arena, cube->bands, sizeof *flags, problem);
        for (int64_t band = 0; flags && band < cube->bands; band++) {
            const char *text = GDALGetMetadataItem(get_band(bands, band), "good_band", NULL);
            flags[band] = !text || CPLTestBoolean(text);
        }
    }
    set_good(cube, flags, cube->path, bands->arena, problem);
}

static void get_scaling(const RasterBands *bands, Error *problem)
{
    Cube *cube = bands->cube;
    double *gains = arena_alloc(bands->arena, cube->bands, sizeof *gains, problem);
    double *offsets = arena_alloc(bands->arena, cube->bands, sizeof *offsets, problem);
    bool scaled = false;
    for (int64_t band = 0; gains && offsets && band < cube->bands; band++) {
        gains[band] = GDALGetRasterScale(get_band(bands, band), NULL);
        offsets[band] = GDALGetRasterOffset(get_band(bands, band), NULL);
        scaled |= gains[band] != 1 || offsets[band] != 0;
        if (!isfinite(gains[band]) || !isfinite(offsets[band])) {
            error_set(problem, STATUS_FILE,
                      "%s: band ⟨%d⟩ has a scale or offset that is not finite; correct it", cube->path,
                      bands->numbers[band]);
            cube->unusable.band_scales = arena_format(bands->arena, problem, "%s", problem->text);
            return;
        }
    }
    cube->gains = scaled ? gains : NULL;
    cube->offsets = scaled ? offsets : NULL;
}

// A mask is read by its indices, but whoever drew it meant black or transparent for 0. So a palette that says
// otherwise is refused.
static bool check_palette(const RasterBands *bands, Error *error)
{
    Cube *cube = bands->cube;
    GDALColorTableH palette = GDALGetRasterColorTable(get_band(bands, 0));
    if (!palette)
        return true;
    const int count = GDALGetColorEntryCount(palette);
    const long double nodata = band_nodata(get_band(bands, 0), cube->type);
    bool zero_shows = false, other_is_blank = false, grey = true;
    for (int index = 0; index < count; index++) {
        const GDALColorEntry *colour = GDALGetColorEntry(palette, index);
        const bool blank = !colour->c4 || !(colour->c1 | colour->c2 | colour->c3);
        zero_shows |= index == 0 && !blank;
        other_is_blank |= index > 0 && blank && index != nodata;
        grey &= colour->c1 == colour->c2 && colour->c2 == colour->c3;
    }
    // Other palettes are padded with black, which no pixel need have.
    const bool all_used = EQUAL(cube->format, "PNG") && count < 256;
    const bool contradicts = other_is_blank && (all_used || (zero_shows && grey));
    if (!contradicts && !zero_shows)
        return true;
    const char *doubt = contradicts
                            ? "its colours mark other pixels, as an index besides 0 is black or transparent"
                            : "index 0 is not black";
    return FAIL(error, STATUS_FILE,
                "%s: has a palette, and %s; name %s#1 to use its indices, or convert it with gdal_translate "
                "-expand rgba to use its colours",
                cube->path, doubt, cube->path);
}

// Lossy compression leaves ripples beside every edge, and each would be a chosen pixel or a label.
static bool check_lossless(GDALDatasetH dataset, const Cube *cube, Error *error)
{
    const char *codec = structure_item(dataset, "COMPRESSION"),
               *reversibility = structure_item(dataset, "COMPRESSION_REVERSIBILITY");
    const bool jpeg = EQUAL(cube->format, "JPEG") || EQUAL(codec, "JPEG") || EQUAL(codec, "YCbCr JPEG");
    if (!jpeg && !STARTS_WITH_CI(reversibility, "LOSSY"))
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: is saved with JPEG or another lossy compression, which changes its values; save the "
                "original as PNG, or name %s#1 to use the values as they are",
                cube->path, cube->path);
}

bool raster_metadata(FileSource *opened, GDALDatasetH dataset, Drivers drivers, Error *error)
{
    Cube *cube = &opened->source.cube;
    const RasterBands bands = {dataset, masked_wrap(opened, dataset, drivers, error), cube, &opened->arena};
    if (!bands.numbers)
        return false;
    Problems problems = {0};
    get_nodata(&bands, &problems.nodata);
    get_wavelengths(&bands, &problems.wavelengths);
    get_good(&bands, &problems.good);
    get_scaling(&bands, &problems.scaling);
    if (!keep_problems(cube, &problems, &opened->arena, error))
        return false;
    if (opened->hints.as_drawn)
        return check_lossless(dataset, cube, error) && (!opened->hints.mask || check_palette(&bands, error));
    return opened->hints.layer || raster_product(cube, &opened->arena, error);
}
