#include "io/gdal/array/metadata.h"

#include "io/common/metadata.h"
#include "io/gdal/array/nodata.h"

#include <math.h>

static const double *for_each_band(double value, const Cube *cube, Arena *arena, Error *problem)
{
    double *values = arena_alloc(arena, cube->bands, sizeof *values, problem);
    for (int64_t band = 0; values && band < cube->bands; band++)
        values[band] = value;
    return values;
}

static void get_scaling(const ItemFinder *finder, const Product *product, Cube *cube, Error *problem)
{
    double gain = 1, offset = 0, divisor = 1, subtrahend = 0, top = 0;
    // GDAL takes Zarr's scale and offset out of the attributes.
    if (EQUAL(cube->format, "Zarr")) {
        gain = GDALMDArrayGetScale(finder->catalogue->array, NULL);
        offset = GDALMDArrayGetOffset(finder->catalogue->array, NULL);
    }
    item_numbers(finder, "@scale_factor", 1, &gain, problem);
    item_numbers(finder, "@add_offset", 1, &offset, problem);
    if (!product->divisor && item_find(finder, "@Scale_Factor", problem).found)
        error_set(problem, STATUS_FILE, "%s: Scale_Factor of %s may multiply or divide; leave out --scaled",
                  cube->path, cube->variable);
    item_numbers(finder, product->divisor, 1, &divisor, problem);
    if (item_numbers(finder, product->subtrahend, 1, &subtrahend, problem))
        offset = -subtrahend * divisor;
    item_numbers(finder, product->at_zero, 1, &offset, problem);
    if (item_numbers(finder, product->at_65535, 1, &top, problem))
        gain = (top - offset) / UINT16_MAX;
    if (!isfinite(gain) || !isfinite(offset) || !isfinite(divisor) || divisor <= 0)
        error_set(problem, STATUS_FILE, "%s: the scale or offset of %s is out of range; correct it",
                  cube->path, cube->variable);
    if (problem->status != STATUS_OK)
        return;
    cube->gains = gain != 1 ? for_each_band(gain, cube, finder->arena, problem) : NULL;
    cube->offsets = offset != 0 ? for_each_band(offset, cube, finder->arena, problem) : NULL;
    cube->scale_factor = divisor;
}

static bool is_band_list(const ItemFinder *finder, const ArrayItem *item)
{
    return item->numbers && item->count == finder->cube->bands;
}

// An attribute's units are NAME_units, beside it.
static ArrayItem find_attribute_list(const ItemFinder *finder, const char *const *names, Error *problem)
{
    static const char *const owners[] = {"", ".", "/"};
    for (size_t owner = 0; owner < COUNT_OF(owners); owner++)
        for (const char *const *name = names; *name; name++) {
            ArrayItem item = item_find(
                finder, arena_format(finder->arena, problem, "%s@%s", owners[owner], *name), problem);
            if (!is_band_list(finder, &item))
                continue;
            const char *place = arena_format(finder->arena, problem, "%s@%s_units", owners[owner], *name);
            item.units = item_find(finder, place, problem).text;
            return item;
        }
    return (ArrayItem){0};
}

// One number for each band: from the product's own place, an array or an attribute.
static ArrayItem find_list(const ItemFinder *finder, const char *place, const char *const *names,
                           Error *problem)
{
    const ArrayItem own = item_find(finder, place, problem);
    if (is_band_list(finder, &own))
        return own;
    const ArrayItem array =
        item_find(finder, item_nearest(finder, names, finder->cube->bands, problem), problem);
    if (is_band_list(finder, &array))
        return array;
    return problem->status == STATUS_OK ? find_attribute_list(finder, names, problem) : (ArrayItem){0};
}

// NULL for no list.
static double *list_values(const ItemFinder *finder, ArrayItem list, Error *problem)
{
    double *values = list.numbers ? arena_alloc(finder->arena, list.count, sizeof *values, problem) : NULL;
    for (int64_t band = 0; values && band < list.count; band++) {
        // A float32 stands for its short decimal spelling, which is what --wavelengths is compared with.
        values[band] = (double)list.numbers[band];
        const double short_form = CPLAtof(CPLSPrintf("%.7g", values[band]));
        if ((float)short_form == values[band])
            values[band] = short_form;
    }
    return values;
}

// The band axis's own coordinates, unless they only number the bands.
static ArrayItem find_coordinates(const ItemFinder *finder, Error *problem)
{
    const Catalogue *catalogue = finder->catalogue;
    if (catalogue->band_axis < 0)
        return (ArrayItem){0};
    const char *const axis[] = {catalogue->chosen->dimensions[catalogue->band_axis], NULL};
    const ArrayItem item =
        item_find(finder, item_nearest(finder, axis, finder->cube->bands, problem), problem);
    return item.units && *item.units && is_band_list(finder, &item) ? item : (ArrayItem){0};
}

static void get_wavelengths(const ItemFinder *finder, const Product *product, Cube *cube, Error *problem)
{
    static const char *const names[] = {"wavelength",         "wavelengths",        "wvl", "wl", "lambda",
                                        "central_wavelength", "center_wavelengths", NULL};
    static const char *const fwhm_names[] = {"fwhm", NULL};
    // PACE has a `wavelength` of all its bands, and a `wavelength_3d` of the cube's.
    Error no_coordinates = {0}, no_fwhm = {0};
    const ArrayItem coordinates = find_coordinates(finder, &no_coordinates);
    const bool named = coordinates.found && strcasestr(strrchr(coordinates.place, '/'), "wavelength");
    ArrayItem list = named ? coordinates : find_list(finder, product->wavelengths, names, problem);
    if (!list.found && problem->status == STATUS_OK)
        list = find_coordinates(finder, problem);
    const double nm =
        set_wavelengths(cube, list_values(finder, list, problem), list.units, cube->path, problem);
    const ArrayItem fwhm = find_list(finder, product->fwhm, fwhm_names, &no_fwhm);
    set_fwhm(cube, list_values(finder, fwhm, &no_fwhm), fwhm.units, nm);
}

// Bands that lie in the product's windows are bad, and so are unused ones, which have no wavelength. NULL if
// neither is known.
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

static void get_good(const ItemFinder *finder, const Product *product, Cube *cube, Error *problem)
{
    static const char *const names[] = {"good_wavelengths", "bbl", NULL};
    const double *flags = list_values(finder, find_list(finder, NULL, names, problem), problem);
    if (!flags && product->name)
        flags = good_by_wavelength(finder, product, problem);
    set_good(cube, flags, cube->path, finder->arena, problem);
}

bool array_metadata(const Catalogue *catalogue, Cube *cube, Arena *arena, Error *error)
{
    static const Product no_product = {0};
    const Product *product = catalogue->product ? catalogue->product : &no_product;
    const ItemFinder finder = {catalogue, cube, arena};
    cube->product = product->name;
    if (product->glt_samples && catalogue_has(catalogue, product->glt_lines)) {
        cube->glt.samples = product->glt_samples;
        cube->glt.lines = product->glt_lines;
    }
    Problems problems = {0};
    get_scaling(&finder, product, cube, &problems.scaling);
    array_nodata(&finder, cube, &problems.nodata);
    get_wavelengths(&finder, product, cube, &problems.wavelengths);
    get_good(&finder, product, cube, &problems.good);
    return keep_problems(cube, &problems, arena, error);
}
