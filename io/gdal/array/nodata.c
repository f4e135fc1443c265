#include "io/gdal/array/nodata.h"

#include <float.h>
#include <math.h>

// What the netCDF library stores where nothing was written, in both sizes of float.
#define NETCDF_DEFAULT_FILL 9.9692099683868690e+36

typedef struct {
    const ItemFinder *finder;
    const Cube *cube;
    bool sign_changed;
    Nodata nodata;
    Error *problem;
} Declared;

// Classic netCDF has no unsigned types, and OPeNDAP no signed bytes.
static bool change_sign(const ItemFinder *finder, Cube *cube, Error *problem)
{
    const ArrayItem flag = item_find(finder, "@_Unsigned", problem);
    if (flag.text && EQUAL(flag.text, "false") && cube->type == TYPE_UINT8) {
        cube->type = TYPE_INT8;
        return true;
    }
    if (!flag.text || !EQUAL(flag.text, "true") || cube->type > TYPE_INT32)
        return false;
    static const SampleType by_bytes[] = {[1] = TYPE_UINT8, [2] = TYPE_UINT16, [4] = TYPE_UINT32};
    cube->type = by_bytes[type_bytes(cube->type)];
    return true;
}

static long double in_type(const Declared *declared, long double value)
{
    const SampleType type = declared->cube->type;
    if (declared->sign_changed && type == TYPE_INT8)
        return value > INT8_MAX ? value - 256 : value;
    if (declared->sign_changed && value < 0)
        return value + ldexpl(1, 8 * (int)type_bytes(type));
    return type == TYPE_FLOAT32 && isfinite((float)value) ? (float)value : value;
}

static void add_fill(Declared *declared, long double value)
{
    if (!fill_values_add(&declared->nodata.fill, in_type(declared, value)))
        error_set(declared->problem, STATUS_FILE,
                  "%s: %s declares over %d fill values; give --nodata, or --valid-min and --valid-max",
                  declared->cube->path, declared->cube->variable, MAX_FILL_VALUES);
}

// In Zarr 3, xarray spells a float's fill as the base64 of a little-endian float64.
static bool decode_base64(const char *text, double *value)
{
    GByte bytes[13];
    if (!text || strlen(text) != sizeof bytes - 1)
        return false;
    memcpy(bytes, text, sizeof bytes);
    if (CPLBase64DecodeInPlace(bytes) != sizeof *value)
        return false;
    memcpy(value, bytes, sizeof *value);
    CPL_LSBPTR64(value);
    return true;
}

// Returns whether the attribute is there.
static bool add_fills(Declared *declared, const char *place)
{
    const ArrayItem item = item_find(declared->finder, place, declared->problem);
    double decoded = 0;
    if (item.numbers)
        for (int64_t i = 0; i < item.count; i++)
            add_fill(declared, item.numbers[i]);
    else if (EQUAL(declared->cube->format, "Zarr") && decode_base64(item.text, &decoded))
        add_fill(declared, decoded);
    else if (item.found)
        error_set(declared->problem, STATUS_FILE,
                  "%s: %s of %s is not a number; correct it, or give --nodata", declared->cube->path,
                  item.place, declared->cube->variable);
    return item.found;
}

// GDAL takes Zarr's fill_value out of the attributes. Returns whether it is 0, which is left as data.
static bool add_zarr_fill(Declared *declared)
{
    GDALMDArrayH array = declared->finder->catalogue->array;
    int given = 0;
    long double value = GDALMDArrayGetNoDataValueAsDouble(array, &given);
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 5, 0)
    if (declared->cube->type == TYPE_INT64)
        value = GDALMDArrayGetNoDataValueAsInt64(array, &given);
    if (declared->cube->type == TYPE_UINT64)
        value = GDALMDArrayGetNoDataValueAsUInt64(array, &given);
#endif
    if (given && value != 0)
        add_fill(declared, value);
    return given && value == 0;
}

// By the conventions a range is in stored units. Many writers give it in scaled ones, in the scale's type.
static bool is_in_scaled_units(const Declared *declared, const ArrayItem *range)
{
    const Cube *cube = declared->cube;
    if (!cube->gains && !cube->offsets)
        return false;
    const ArrayItem scale =
        item_find(declared->finder, cube->gains ? "@scale_factor" : "@add_offset", declared->problem);
    const GDALDataType scale_type = scale.found ? scale.type : GDT_Float64; // as in Zarr
    const bool type_of_data = (range->type == GDT_Float32 && cube->type == TYPE_FLOAT32) ||
                              (range->type == GDT_Float64 && cube->type == TYPE_FLOAT64);
    return GDALDataTypeIsFloating(range->type) && range->type == scale_type && !type_of_data;
}

static void set_bound(Declared *declared, const ArrayItem *range, long double value, bool is_max)
{
    if (isnan(value))
        return;
    if (is_in_scaled_units(declared, range)) {
        const double gain = declared->cube->gains ? declared->cube->gains[0] : 1;
        const double offset = declared->cube->offsets ? declared->cube->offsets[0] : 0;
        // Roundings must not cost the stored value at the very end of the range.
        const double epsilon = range->type == GDT_Float32 ? FLT_EPSILON : DBL_EPSILON;
        const long double slack = 2 * epsilon * (fabsl(value) + fabs(offset));
        value = (value + (is_max ? slack : -slack) - offset) / gain;
        is_max = is_max == (gain > 0);
    } else if (!GDALDataTypeIsFloating(range->type)) {
        value = in_type(declared, value);
    }
    if (is_max)
        declared->nodata.max = (Bound){true, value};
    else
        declared->nodata.min = (Bound){true, value};
}

static bool find_range(const Declared *declared, const char *place, int64_t count, ArrayItem *item)
{
    *item = item_find(declared->finder, place, declared->problem);
    if (item->found && (!item->numbers || item->count != count))
        return FAIL(declared->problem, STATUS_FILE, "%s: %s of %s is not %s; correct it, or give --nodata",
                    declared->cube->path, item->place, declared->cube->variable,
                    count == 1 ? "one number" : "two numbers");
    return item->found;
}

static void get_range(Declared *declared)
{
    ArrayItem item;
    if (find_range(declared, "@valid_range", 2, &item)) {
        set_bound(declared, &item, item.numbers[0], false);
        set_bound(declared, &item, item.numbers[1], true);
    } else {
        if (find_range(declared, "@valid_min", 1, &item))
            set_bound(declared, &item, item.numbers[0], false);
        if (find_range(declared, "@valid_max", 1, &item))
            set_bound(declared, &item, item.numbers[0], true);
    }
    const Bound min = declared->nodata.min, max = declared->nodata.max;
    if (min.given && max.given && min.value > max.value)
        error_set(declared->problem, STATUS_FILE,
                  "%s: the valid range of %s, %Lg to %Lg, is empty; correct it, or give --nodata",
                  declared->cube->path, declared->cube->variable, min.value, max.value);
}

// No float or 64-bit integer has the library's default by chance, but a shorter integer may. Bytes have none.
static void add_netcdf_default(Declared *declared, Cube *cube)
{
    static const double of_integers[] = {[TYPE_UINT16] = UINT16_MAX,
                                         [TYPE_INT16] = -INT16_MAX,
                                         [TYPE_UINT32] = UINT32_MAX,
                                         [TYPE_INT32] = -INT32_MAX};
    const int64_t size = type_bytes(cube->type);
    if (type_is_float(cube->type)) {
        declared->nodata.default_fill = NETCDF_DEFAULT_FILL;
    } else if (size == 8) {
        declared->nodata.default_fill =
            cube->type == TYPE_INT64 ? -(long double)(INT64_MAX - 1) : (long double)(UINT64_MAX - 1);
    } else if (size > 1) {
        // The library has stored the default of the signed type, where an attribute makes it unsigned.
        cube->likely_fill.value =
            declared->sign_changed
                ? (double)in_type(declared, of_integers[size == 2 ? TYPE_INT16 : TYPE_INT32])
                : of_integers[cube->type];
        cube->likely_fill.reason = "netCDF stores where nothing was written";
    }
}

void array_nodata(const ItemFinder *finder, Cube *cube, Error *problem)
{
    Declared declared = {finder, cube, change_sign(finder, cube, problem), .problem = problem};
    // GDAL's own fill value may be a default that the file never declared, so the attributes are read.
    const bool has_fill = add_fills(&declared, "@_FillValue");
    add_fills(&declared, "@missing_value");
    add_fills(&declared, "@Data_Ignore_Value");
    add_fills(&declared, "@data_ignore_value");
    if (!has_fill && EQUAL(cube->format, "netCDF"))
        add_netcdf_default(&declared, cube);
    if (EQUAL(cube->format, "Zarr") && add_zarr_fill(&declared) && !has_fill) {
        cube->nodata_notice = arena_format(finder->arena, problem,
                                           "%s: its fill_value of 0 is also Zarr's default, so zeros "
                                           "are data; give --nodata 0 if they are fill",
                                           cube->path);
    }
    const Product *product = finder->catalogue->product;
    if (product && product->zero_spectrum_is_fill && !declared.nodata.fill.count) {
        add_fill(&declared, 0);
        declared.nodata.fill_needs_all_bands = true;
    }
    get_range(&declared);
    if (problem->status == STATUS_OK)
        cube->nodata = declared.nodata;
}
