// Lists a file's attributes for io/attributes, and adds what only Zarr or a sensor's product says.
#include "io/gdal/array/metadata.h"

#include "io/attributes/meaning.h"
#include "io/gdal/array/item.h"

#include <fnmatch.h>
#include <time.h>

// In Zarr 3, xarray spells a float's fill as the base64 of a little-endian float64.
static bool decode_base64(Attribute *fill, Arena *arena, Error *error)
{
    GByte bytes[13];
    double value = 0;
    if (!fill->text || strlen(fill->text) != sizeof bytes - 1)
        return true;
    memcpy(bytes, fill->text, sizeof bytes);
    if (CPLBase64DecodeInPlace(bytes) != sizeof value)
        return true;
    memcpy(&value, bytes, sizeof value);
    CPL_LSBPTR64(&value);
    fill->numbers = arena_copy(arena, &(long double){value}, 1, sizeof *fill->numbers, error);
    fill->count = 1;
    return fill->numbers != NULL;
}

// A fill_value of 0 is left as data, with a notice.
static bool list_zarr_fill(const ItemFinder *finder, Attributes *list, Cube *cube, Error *error)
{
    GDALMDArrayH array = finder->catalogue->array;
    int given = 0;
    long double value = GDALMDArrayGetNoDataValueAsDouble(array, &given);
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 5, 0)
    if (cube->type == TYPE_INT64)
        value = GDALMDArrayGetNoDataValueAsInt64(array, &given);
    if (cube->type == TYPE_UINT64)
        value = GDALMDArrayGetNoDataValueAsUInt64(array, &given);
#endif
    if (given && value != 0)
        return attributes_add_number(list, OWNER_ARRAY, "_FillValue", value, finder->arena, error);
    if (!given || attributes_find(list, OWNER_ARRAY, "_FillValue"))
        return true;
    cube->nodata_notice = arena_format(finder->arena, error,
                                       "%s: its fill_value of 0 is also Zarr's default, so zeros are data; "
                                       "give ⟦--nodata 0⟧ if they are fill",
                                       cube->path);
    return cube->nodata_notice != NULL;
}

// GDAL takes Zarr's fill, scale and offset out of the attributes, so they are put back.
static bool list_zarr(const ItemFinder *finder, Attributes *list, Cube *cube, Error *error)
{
    Arena *arena = finder->arena;
    for (Attribute *entry = list->first; entry; entry = entry->next)
        if (!entry->numbers && attribute_topic(entry->name) == TOPIC_FILL &&
            !decode_base64(entry, arena, error))
            return false;
    const double gain = GDALMDArrayGetScale(finder->catalogue->array, NULL);
    const double offset = GDALMDArrayGetOffset(finder->catalogue->array, NULL);
    return attributes_add_number(list, OWNER_ARRAY, "scale_factor", gain, arena, error) &&
           attributes_add_number(list, OWNER_ARRAY, "add_offset", offset, arena, error) &&
           list_zarr_fill(finder, list, cube, error);
}

static void list_product_scale(const ItemFinder *finder, const Product *product, Attributes *list,
                               Error *problem)
{
    Arena *arena = finder->arena;
    double divisor = 1, subtrahend = 0, at_zero = 0, at_65535 = 0;
    item_numbers(finder, product->divisor, 1, &divisor, problem);
    if (product->divisor)
        attributes_add_number(list, OWNER_PRODUCT, "divisor", divisor, arena, problem);
    if (item_numbers(finder, product->subtrahend, 1, &subtrahend, problem))
        attributes_add_number(list, OWNER_PRODUCT, "add_offset", -subtrahend * divisor, arena, problem);
    if (item_numbers(finder, product->at_zero, 1, &at_zero, problem))
        attributes_add_number(list, OWNER_PRODUCT, "add_offset", at_zero, arena, problem);
    if (item_numbers(finder, product->at_65535, 1, &at_65535, problem))
        attributes_add_number(list, OWNER_PRODUCT, "scale_factor", (at_65535 - at_zero) / UINT16_MAX, arena,
                              problem);
}

// Returns 1 for each good band and 0 for each bad one, or NULL if nothing is known. A band is bad if it lies
// in one of the product's bad windows, or if it is unused and so has no wavelength.
static const double *good_by_wavelength(const ItemFinder *finder, const Product *product, Error *problem)
{
    const Cube *cube = finder->cube;
    double *good = cube->wavelengths ? arena_alloc(finder->arena, cube->bands, sizeof *good, problem) : NULL;
    bool known = false;
    for (int64_t band = 0; good && band < cube->bands; band++) {
        good[band] = cube->wavelengths[band] > 0;
        known |= cube->wavelengths[band] == 0;
    }
    for (size_t i = 0; good && i < COUNT_OF(product->bad_windows); i++) {
        double window[2];
        if (!item_numbers(finder, product->bad_windows[i], 2, window, problem))
            continue;
        known = true;
        for (int64_t band = 0; band < cube->bands; band++)
            if (cube->wavelengths[band] >= window[0] && cube->wavelengths[band] <= window[1])
                good[band] = 0;
    }
    return known && problem->status == STATUS_OK ? good : NULL;
}

// Returns the file's own spelling of a full name, or NULL. Some files have underscores for blanks.
static const char *find_array(const Catalogue *catalogue, const char *name)
{
    char pattern[128];
    snprintf(pattern, sizeof pattern, "%s", name ? name : "");
    for (char *blank = pattern; (blank = strchr(blank, ' '));)
        *blank = '?';
    for (const Variable *array = catalogue->variables; name && array; array = array->next)
        if (fnmatch(pattern, array->path, 0) == 0)
            return array->path;
    return NULL;
}

static void find_viewing(const ItemFinder *finder, const Product *product, Viewing *viewing)
{
    const Catalogue *catalogue = finder->catalogue;
    *viewing = (Viewing){.pixel_size = product->viewing.pixel_size,
                         .sun_zeniths = find_array(catalogue, product->viewing.sun_zeniths),
                         .view_zeniths = find_array(catalogue, product->viewing.view_zeniths),
                         .latitudes = find_array(catalogue, product->viewing.latitudes)};
    if (viewing->latitudes)
        viewing->longitudes = find_array(catalogue, product->viewing.longitudes);
    viewing->has_sun =
        item_numbers(finder, product->viewing.sun_zenith, 1, &viewing->sun_zenith, &(Error){0});
    const char *text = item_find(finder, product->viewing.time, &(Error){0}).text;
    struct tm time = {0};
    if (text && strptime(text, "%Y-%m-%dT%H:%M:%S", &time))
        viewing->time = (double)timegm(&time);
}

// What a product implies counts only where the file declares nothing.
static void add_product_defaults(const ItemFinder *finder, const Product *product, Cube *cube,
                                 Problems *problems)
{
    cube->product = product->name;
    find_viewing(finder, product, &cube->viewing);
    if (product->glt_samples && catalogue_has(finder->catalogue, product->glt_lines)) {
        cube->glt.samples = product->glt_samples;
        cube->glt.lines = product->glt_lines;
    }
    if (product->zero_spectrum_is_fill && !cube->nodata.fill.count && problems->nodata.status == STATUS_OK) {
        fill_values_add(&cube->nodata.fill, 0);
        cube->nodata.fill_needs_all_bands = true;
    }
    if (!cube->good)
        set_good(cube, good_by_wavelength(finder, product, &problems->good), cube->path, finder->arena,
                 &problems->good);
}

bool array_metadata(const Catalogue *catalogue, Cube *cube, Arena *arena, Error *error)
{
    const Product *product = catalogue->product;
    const ItemFinder finder = {catalogue, cube, arena};
    Attributes list = {0};
    Problems problems = {0};
    if (!item_list(&finder, &list, error))
        return false;
    if (EQUAL(cube->format, "Zarr") && !list_zarr(&finder, &list, cube, error))
        return false;
    if (product)
        list_product_scale(&finder, product, &list, &problems.scaling);
    attributes_describe(&list, cube, &problems, arena);
    if (product)
        add_product_defaults(&finder, product, cube, &problems);
    return keep_problems(cube, &problems, arena, error);
}
