#include "io/attributes/validity.h"

#include "base/paths.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

// The netCDF library stores this where nothing was written, in both sizes of float.
#define NETCDF_DEFAULT_FILL 9.9692099683868690e+36

// This says how the values are stored in the file, as the attributes refer to the stored values.
typedef struct {
    SampleType type;
    bool sign_changed;   // by _Unsigned
    double gain, offset; // from stored to scaled values
    bool unpacked;       // xarray has applied those two already
} Storage;

typedef struct {
    const Attributes *list;
    const Cube *cube;
    Nodata nodata;
    Error *problem;
} Declared;

bool names_fill(const char *name)
{
    static const char *const names[] = {"_FillValue", "missing_value", "Data_Ignore_Value",
                                        "data_ignore_value", "nodata"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

// Classic netCDF has no unsigned types, and OPeNDAP no signed bytes. `flag` is _Unsigned, or NULL.
static Storage with_sign(SampleType type, const Attribute *flag)
{
    static const SampleType by_bytes[] = {[1] = TYPE_UINT8, [2] = TYPE_UINT16, [4] = TYPE_UINT32};
    const char *text = flag && flag->text ? flag->text : "";
    if (strcasecmp(text, "false") == 0 && type == TYPE_UINT8)
        return (Storage){TYPE_INT8, .sign_changed = true};
    if (strcasecmp(text, "true") == 0 && type <= TYPE_INT32)
        return (Storage){by_bytes[type_bytes(type)], .sign_changed = true};
    return (Storage){type, .sign_changed = false};
}

static long double in_type(Storage storage, long double value)
{
    if (storage.sign_changed && storage.type == TYPE_INT8)
        return value > INT8_MAX ? value - 256 : value;
    if (storage.sign_changed && value < 0)
        return value + ldexpl(1, 8 * (int)type_bytes(storage.type));
    return storage.type == TYPE_FLOAT32 && isfinite((float)value) ? (float)value : value;
}

// Where xarray has decoded the values, the encoding tells how they were stored.
static Storage find_storage(const Declared *declared, Storage of_values)
{
    const Attributes *list = declared->list;
    const Cube *cube = declared->cube;
    const Attribute *dtype = attributes_find(list, OWNER_ENCODING, "dtype");
    Storage storage = of_values;
    if (dtype && !of_values.sign_changed)
        storage = with_sign(dtype->type, attributes_find(list, OWNER_ENCODING, "_Unsigned"));
    double gain = 1, offset = 0;
    attribute_numbers(attributes_find(list, OWNER_ENCODING, "scale_factor"), cube, 1, &gain, &(Error){0});
    attribute_numbers(attributes_find(list, OWNER_ENCODING, "add_offset"), cube, 1, &offset, &(Error){0});
    storage.unpacked = type_is_float(cube->type) && (gain != 1 || offset != 0);
    storage.gain = storage.unpacked ? gain : cube_scaling(cube, 0).gain;
    storage.offset = storage.unpacked ? offset : cube_scaling(cube, 0).offset;
    return storage;
}

static void add_fills(Declared *declared, const Attribute *fill, Storage storage)
{
    const Cube *cube = declared->cube;
    if (!fill->numbers)
        error_set(declared->problem, STATUS_FILE,
                  "%s: %s of %s is not a number; correct it, or give ⟦--nodata⟧", cube->path, fill->name,
                  array_name(cube));
    for (int64_t i = 0; fill->numbers && i < fill->count; i++)
        if (!fill_values_add(&declared->nodata.fill, in_type(storage, fill->numbers[i])))
            error_set(
                declared->problem, STATUS_FILE,
                "%s: %s declares over %d fill values; give ⟦--nodata⟧, or ⟦--valid-min⟧ and ⟦--valid-max⟧",
                cube->path, array_name(cube), MAX_FILL_VALUES);
}

// By the conventions a range is in stored units. Many writers give it in scaled ones, in the scale's type.
static bool is_in_scaled_units(const Attributes *list, const Attribute *range, Storage storage)
{
    if (storage.gain == 1 && storage.offset == 0)
        return false;
    const Attribute *scale = attributes_find(list, storage.unpacked ? OWNER_ENCODING : OWNER_ARRAY,
                                             storage.gain != 1 ? "scale_factor" : "add_offset");
    const SampleType scale_type = scale ? scale->type : TYPE_FLOAT64;
    return type_is_float(range->type) && range->type == scale_type && range->type != storage.type;
}

// Returns how far rounding in `type` may have moved a scaled value. A bound is widened by that, so that a
// value at the very end of a range stays valid.
static long double slack(SampleType type, long double value, double offset)
{
    return 2 * (type == TYPE_FLOAT32 ? FLT_EPSILON : DBL_EPSILON) * (fabsl(value) + fabs(offset));
}

// Between two stored integers, a bound is safest from rounding when it lies half way.
static long double unpack_bound(long double stored, bool is_max, Storage storage, SampleType type)
{
    if (!type_is_float(storage.type))
        return (is_max ? floorl(stored) + 0.5 : ceill(stored) - 0.5) * storage.gain + storage.offset;
    const long double value = stored * storage.gain + storage.offset;
    return value + (is_max == (storage.gain > 0) ? 1 : -1) * slack(type, value, storage.offset);
}

static void set_bound(Declared *declared, Storage storage, const Attribute *range, bool is_max)
{
    long double value = range->numbers[is_max ? range->count - 1 : 0];
    if (isnan(value))
        return;
    if (is_in_scaled_units(declared->list, range, storage)) {
        value += (is_max ? 1 : -1) * slack(range->type, value, storage.offset);
        value = (value - storage.offset) / storage.gain;
        is_max = is_max == (storage.gain > 0);
    } else if (!type_is_float(range->type)) {
        value = in_type(storage, value);
    }
    if (storage.unpacked) {
        value = unpack_bound(value, is_max, storage, declared->cube->type);
        is_max = is_max == (storage.gain > 0);
    }
    *(is_max ? &declared->nodata.max : &declared->nodata.min) = (Bound){true, value};
}

// Returns NULL if there is no such attribute. If it is not `count` numbers, this also sets `problem`.
static const Attribute *find_range(const Declared *declared, const char *name, int64_t count)
{
    const Attribute *range = attributes_find(declared->list, OWNER_ARRAY, name);
    if (!range || (range->numbers && range->count == count))
        return range;
    error_set(declared->problem, STATUS_FILE, "%s: %s of %s is not %s; correct it, or give ⟦--nodata⟧",
              declared->cube->path, name, array_name(declared->cube),
              count == 1 ? "one number" : "two numbers");
    return NULL;
}

static void add_range(Declared *declared, Storage storage)
{
    const Attribute *both = find_range(declared, "valid_range", 2);
    const Attribute *lower = both ? both : find_range(declared, "valid_min", 1);
    const Attribute *upper = both ? both : find_range(declared, "valid_max", 1);
    if (lower)
        set_bound(declared, storage, lower, false);
    if (upper)
        set_bound(declared, storage, upper, true);
    const Bound min = declared->nodata.min, max = declared->nodata.max;
    if (min.given && max.given && min.value > max.value)
        error_set(declared->problem, STATUS_FILE,
                  "%s: the valid range of %s, %Lg to %Lg, is empty; correct it, or give ⟦--nodata⟧",
                  declared->cube->path, array_name(declared->cube), min.value, max.value);
}

// The netCDF library has a default for an array that declares no _FillValue. In memory, only the name of the
// file that the array came from shows the format.
static bool has_netcdf_default(const Attributes *list, const Cube *cube)
{
    if (attributes_find(list, OWNER_ARRAY, "_FillValue") ||
        attributes_find(list, OWNER_ENCODING, "_FillValue"))
        return false;
    const Attribute *source = attributes_find(list, OWNER_ENCODING, "source");
    if (source && source->text)
        return has_extension(source->text, ".nc") || has_extension(source->text, ".nc4");
    return strcasecmp(cube->format, "netCDF") == 0;
}

// No float or 64-bit integer has the library's default by chance, but a shorter integer may. Bytes have none.
static void add_netcdf_default(Declared *declared, Storage storage, Cube *cube)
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
            storage.sign_changed ? (double)in_type(storage, of_integers[size == 2 ? TYPE_INT16 : TYPE_INT32])
                                 : of_integers[cube->type];
        cube->likely_fill.reason = "netCDF stores where nothing was written";
    }
}

// An encoding may outlast arithmetic, which may well give a small number such as 0. So only a large fill
// value is trusted.
static bool is_far_from_data(long double fill)
{
    return fabsl(fill) >= 999;
}

void describe_validity(const Attributes *list, Cube *cube, Error *problem)
{
    Declared declared = {list, cube, .problem = problem};
    const Storage of_values = with_sign(cube->type, attributes_find(list, OWNER_ARRAY, "_Unsigned"));
    cube->type = of_values.type;
    // Readers of GeoTIFFs put GDAL's nodata value into an attribute `nodata`, which no file format defines.
    for (const Attribute *entry = list->first; entry; entry = entry->next)
        if (entry->owner == OWNER_ARRAY && names_fill(entry->name) &&
            (list->in_memory || strcmp(entry->name, "nodata") != 0))
            add_fills(&declared, entry, of_values);
    const Storage storage = find_storage(&declared, of_values);
    // Decoding has turned the file's fill into NaN, but people blank pixels with it afterwards.
    for (const Attribute *entry = list->first; entry && !storage.unpacked; entry = entry->next)
        if (entry->owner == OWNER_ENCODING && names_fill(entry->name) && entry->numbers &&
            is_far_from_data(entry->numbers[0]))
            add_fills(&declared, entry, storage);
    if (has_netcdf_default(list, cube) && storage.type == cube->type && !storage.unpacked)
        add_netcdf_default(&declared, storage, cube);
    add_range(&declared, storage);
    if (problem->status == STATUS_OK)
        cube->nodata = declared.nodata;
}
