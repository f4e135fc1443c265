#include "io/gdal/raster/product.h"

#include "io/common/metadata.h"
#include "io/common/number_text.h"
#include "io/common/wavelengths.h"
#include "io/gdal/products.h"
#include "io/gdal/remote/route.h"

#include <cpl_minixml.h>
#include <inttypes.h>
#include <math.h>

// GDAL finds XML elements in any letter case.
typedef struct {
    const Product *product;
    const char *path;
    CPLXMLNode *root;
    const CPLXMLNode *first_band; // of the raster's
    int64_t band_count;           // of all that are listed
} ProductXml;

// Returns the first element from `node` on that describes a band.
static const CPLXMLNode *next_band(const ProductXml *xml, const CPLXMLNode *node)
{
    while (node && !(node->eType == CXT_Element && EQUAL(node->pszValue, xml->product->xml.band)))
        node = node->psNext;
    return node;
}

// Leaves `root` NULL where the file is missing or is not XML.
static bool read_xml(ProductXml *xml, const Cube *cube, Arena *arena, Error *error)
{
    const char *cut = strcasestr(CPLGetFilename(cube->path), xml->product->xml.replaces);
    char *path =
        arena_format(arena, error, "%.*s%s", (int)(cut - cube->path), cube->path, xml->product->xml.ending);
    if (!path)
        return false;
    char *extension = strrchr(path, '.');
    VSIStatBufL facts;
    if (VSIStatL(routed(path), &facts) != 0)
        memcpy(extension, ".xml", sizeof ".xml");
    xml->path = path;
    Trap unreadable;
    trap_begin(&unreadable);
    xml->root = CPLParseXMLFile(routed(path));
    trap_end(&unreadable);
    const CPLXMLNode *list = xml->root ? CPLSearchXMLNode(xml->root, "=bandCharacterisation") : NULL;
    xml->first_band = list ? next_band(xml, list->psChild) : NULL;
    for (const CPLXMLNode *band = xml->first_band; band; band = next_band(xml, band->psNext))
        xml->band_count++;
    for (int64_t left = xml->band_count;
         xml->product->xml.bands == XML_LAST_BANDS && xml->first_band && left > cube->bands; left--)
        xml->first_band = next_band(xml, xml->first_band->psNext);
    return true;
}

// Reads a number for each band. Returns NULL if the first band has no such element, or after a problem.
static double *get_list(const ProductXml *xml, const char *element, const Cube *cube, Arena *arena,
                        Error *problem)
{
    if (!CPLGetXMLValue(xml->first_band, element, NULL))
        return NULL;
    double *values = arena_alloc(arena, cube->bands, sizeof *values, problem);
    const CPLXMLNode *node = xml->first_band;
    for (int64_t band = 0; values && band < cube->bands; band++, node = next_band(xml, node->psNext)) {
        long double value = 0;
        if (!number_parse_all(CPLGetXMLValue(node, element, NULL), &value) || !isfinite((double)value)) {
            error_set(problem, STATUS_FILE, "%s: band ⟨%" PRId64 "⟩ has no number for %s; correct it",
                      xml->path, band + 1, element);
            return NULL;
        }
        values[band] = (double)value;
    }
    return values;
}

// Returns NaN if the XML lacks the angle.
static double get_angle(const ProductXml *xml, const char *element)
{
    const CPLXMLNode *node = element ? CPLSearchXMLNode(xml->root, CPLSPrintf("=%s", element)) : NULL;
    long double angle = NAN;
    return node && number_parse_all(CPLGetXMLValue(node, "center", NULL), &angle) ? (double)angle : NAN;
}

static void take_viewing(const ProductXml *xml, Viewing *viewing)
{
    const double sun = get_angle(xml, xml->product->viewing.sun_elevation),
                 view = get_angle(xml, xml->product->viewing.view_zenith);
    *viewing = (Viewing){!isnan(sun), 90 - sun, isnan(view) ? 0 : fabs(view),
                         .pixel_size = xml->product->viewing.pixel_size};
}

static bool take_xml(const ProductXml *xml, Cube *cube, Arena *arena, Error *error)
{
    const Product *product = xml->product;
    Cube listed = {.bands = cube->bands, .scale_factor = 1};
    Problems problems = {0};
    Error no_fwhm = {0};
    double *wavelengths = get_list(xml, product->wavelengths, cube, arena, &problems.wavelengths);
    const double nm = set_wavelengths(&listed, wavelengths, "nm", xml->path, &problems.wavelengths);
    set_fwhm(&listed, get_list(xml, product->fwhm, cube, arena, &no_fwhm), NULL, nm);
    listed.gains = get_list(xml, product->gain, cube, arena, &problems.scaling);
    listed.offsets = get_list(xml, product->offset, cube, arena, &problems.scaling);
    if (problems.scaling.status != STATUS_OK) {
        listed.gains = listed.offsets = NULL;
        listed.unusable.band_scales = arena_format(arena, error, "%s", problems.scaling.text);
    }
    long double fill = NAN;
    const CPLXMLNode *background = CPLSearchXMLNode(xml->root, CPLSPrintf("=%s", product->fill));
    if (background && number_parse_all(CPLGetXMLValue(background, "", NULL), &fill))
        fill_values_add(&listed.nodata.fill, fill);
    if (!keep_problems(&listed, &problems, arena, error))
        return false;
    take_missing_lists(cube, &listed);
    take_viewing(xml, &cube->viewing);
    // A copy in floats may have been scaled already.
    if (!type_is_float(cube->type))
        take_missing_fill_and_scaling(cube, &listed);
    return add_file(cube, xml->path, arena, error);
}

// With no XML, a file is still taken for the product if its name fits the first pattern, which is the strict
// one.
static bool use_xml(const Product *product, int rank, Cube *cube, Arena *arena, Error *error)
{
    ProductXml xml = {.product = product};
    if (!read_xml(&xml, cube, arena, error))
        return false;
    const bool fits =
        product->xml.bands == XML_ALL_BANDS ? xml.band_count == cube->bands : xml.band_count >= cube->bands;
    bool ok = true;
    if (fits) {
        ok = take_xml(&xml, cube, arena, error);
    } else if (xml.band_count) {
        const char *text = arena_format(arena, error,
                                        "%s: lists %" PRId64 " bands, but %s has %" PRId64
                                        ", so its wavelengths and gains are not used",
                                        xml.path, xml.band_count, cube->path, cube->bands);
        ok = add_warning(cube, text, arena, error);
    } else if (rank > 0) {
        cube->product = NULL;
    } else if (!cube->wavelengths) {
        cube->unusable.wavelengths = arena_format(
            arena, error, "%s: its wavelengths are in %s, which is missing or unreadable; put it back",
            cube->path, xml.path);
        ok = cube->unusable.wavelengths != NULL;
    }
    // Radiance has a gain for each band, and reflectance one for all.
    const bool lacks_gains = !fits && cube->product && !type_is_float(cube->type) && !cube_has_scaling(cube);
    if (ok && lacks_gains && strstr(CPLGetFilename(cube->path), "L1")) {
        cube->unusable.scaling = cube->unusable.band_scales = arena_format(
            arena, error,
            "%s: its gains are in %s, which is missing or of other bands; put the right one beside it",
            cube->path, xml.path);
        ok = cube->unusable.scaling != NULL;
    }
    CPLDestroyXMLNode(xml.root);
    return ok;
}

bool raster_product(Cube *cube, Arena *arena, Error *error)
{
    int rank = 0;
    const Product *product = product_match(NULL, CPLGetFilename(cube->path), &rank);
    if (!product)
        return true;
    cube->product = product->name;
    if (product->uint16_divisor && cube->type == TYPE_UINT16 && !cube_has_scaling(cube))
        cube->scale_factor = product->uint16_divisor;
    return !product->xml.band || use_xml(product, rank, cube, arena, error);
}
