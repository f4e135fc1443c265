#include "io/attributes/meaning.h"

#include "io/attributes/bands.h"
#include "io/attributes/validity.h"

#include <math.h>
#include <string.h>

Topic attribute_topic(const char *name)
{
    static const struct {
        const char *name;
        Topic topic;
    } known[] = {
        {"_Unsigned", TOPIC_FILL},
        {"valid_range", TOPIC_RANGE},
        {"valid_min", TOPIC_RANGE},
        {"valid_max", TOPIC_RANGE},
        {"scale_factor", TOPIC_SCALE},
        {"add_offset", TOPIC_SCALE},
        {"Scale_Factor", TOPIC_SCALE},
        {"dtype", TOPIC_STORAGE},
        {"source", TOPIC_STORAGE},
        {"scales", TOPIC_SCALE},
        {"offsets", TOPIC_SCALE},
        {"long_name", TOPIC_BANDS},
        {"reflectance_scale_factor", TOPIC_SCALE},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].topic;
    if (names_fill(name))
        return TOPIC_FILL;
    return names_band_list(name) ? TOPIC_BANDS : TOPIC_NONE;
}

static const double *for_each_band(double value, const Cube *cube, Arena *arena, Error *problem)
{
    double *values = arena_alloc(arena, cube->bands, sizeof *values, problem);
    for (int64_t band = 0; values && band < cube->bands; band++)
        values[band] = value;
    return values;
}

// What a product says replaces the array's own attribute.
static double scale_number(const Attributes *list, const char *name, double otherwise, Cube *cube,
                           Arena *arena, Error *problem)
{
    double value = otherwise;
    const Attribute *own = attributes_find(list, OWNER_ARRAY, name);
    // To pass over a number for each band would change more than the unit of a result.
    if (!attribute_numbers(own, cube, 1, &value, problem) && own && own->numbers && own->count == cube->bands)
        cube->unusable.band_scales = arena_format(arena, problem, "%s", problem->text);
    attribute_numbers(attributes_find(list, OWNER_PRODUCT, name), cube, 1, &value, problem);
    return value;
}

// An array in memory may have a number for each band: hsicov.open gives coordinates, and rioxarray
// attributes.
static const double *listed_for_bands(const Attributes *list, const char *name, Cube *cube, Arena *arena,
                                      Error *problem)
{
    const Attribute *entry = attributes_find(list, OWNER_COORDINATE, name);
    entry = entry ? entry : attributes_find(list, OWNER_ARRAY, name);
    double *values =
        entry && list->in_memory ? arena_alloc(arena, cube->bands, sizeof *values, problem) : NULL;
    if (!values || attribute_numbers(entry, cube, cube->bands, values, problem))
        return values;
    cube->unusable.band_scales = arena_format(arena, problem, "%s", problem->text);
    return NULL;
}

static void describe_scale(const Attributes *list, Cube *cube, Arena *arena, Error *problem)
{
    const double gain = scale_number(list, "scale_factor", 1, cube, arena, problem);
    const double offset = scale_number(list, "add_offset", 0, cube, arena, problem);
    double divisor = 1;
    // rioxarray passes this on from an ENVI header.
    if (list->in_memory)
        attribute_numbers(attributes_find(list, OWNER_ARRAY, "reflectance_scale_factor"), cube, 1, &divisor,
                          problem);
    const double *gains = listed_for_bands(list, "scales", cube, arena, problem);
    const double *offsets = listed_for_bands(list, "offsets", cube, arena, problem);
    if (!attribute_numbers(attributes_find(list, OWNER_PRODUCT, "divisor"), cube, 1, &divisor, problem) &&
        attributes_find(list, OWNER_ARRAY, "Scale_Factor"))
        error_set(problem, STATUS_FILE, "%s: Scale_Factor of %s may multiply or divide; leave out ⟦--scaled⟧",
                  cube->path, array_name(cube));
    if (!isfinite(gain) || !isfinite(offset) || !isfinite(divisor) || divisor <= 0)
        error_set(problem, STATUS_FILE, "%s: the scale or offset of %s is out of range; correct it",
                  cube->path, array_name(cube));
    if (problem->status != STATUS_OK)
        return;
    cube->gains = gain != 1 ? for_each_band(gain, cube, arena, problem) : gains;
    cube->offsets = offset != 0 ? for_each_band(offset, cube, arena, problem) : offsets;
    cube->scale_factor = divisor;
}

void attributes_describe(const Attributes *list, Cube *cube, Problems *problems, Arena *arena)
{
    describe_scale(list, cube, arena, &problems->scaling);
    describe_validity(list, cube, &problems->nodata);
    describe_wavelengths(list, cube, arena, &problems->wavelengths);
    describe_good_bands(list, cube, arena, &problems->good);
}

bool attributes_range_in_doubt(const Attributes *list, SampleType type)
{
    return list->in_memory && type_is_float(type) && !attributes_find(list, OWNER_ENCODING, "dtype");
}
