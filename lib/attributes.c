// The library's calls about the attributes and dimensions of an array in memory.
#include "core/memory_source.h"
#include "core/samples.h"
#include "io/attributes/meaning.h"
#include "io/common/axes.h"
#include "io/common/number_text.h"
#include "lib/cube.h"

_Static_assert(HSICOV_TOPIC_FILL == (int)TOPIC_FILL && HSICOV_TOPIC_STORAGE == (int)TOPIC_STORAGE &&
                   HSICOV_MAX_FILL_VALUES == (int)MAX_FILL_VALUES &&
                   HSICOV_AXIS_UNNAMED == (int)AXIS_UNNAMED && HSICOV_AXIS_AMBIGUOUS == (int)AXIS_AMBIGUOUS,
               "the public numbers are passed on as they are");

// A double would not keep every digit of a 64-bit integer.
static long double number_at(const void *numbers, SampleType type, int64_t i)
{
    if (type == TYPE_UINT64)
        return ((const uint64_t *)numbers)[i];
    if (type == TYPE_INT64)
        return ((const int64_t *)numbers)[i];
    return sample_minus(numbers, type, i, 0);
}

// `text` may be NULL.
static const char *copy_text(const char *text, Arena *arena, Error *error)
{
    return text ? arena_format(arena, error, "%s", text) : NULL;
}

static bool copy_numbers(const hsicov_attribute *given, Attribute *copy, Arena *arena, Error *error)
{
    if (!cube_find_type(given->type, &copy->type, error))
        return false;
    if (!given->numbers || given->count < 1)
        return true;
    long double *numbers = arena_alloc(arena, given->count, sizeof *numbers, error);
    for (int64_t i = 0; numbers && i < given->count; i++)
        numbers[i] = number_at(given->numbers, copy->type, i);
    copy->numbers = numbers;
    copy->count = given->count;
    return numbers != NULL;
}

static bool add_copy(Attributes *list, const hsicov_attribute *given, Arena *arena, Error *error)
{
    static const Owner owners[] = {[HSICOV_ATTRIBUTE] = OWNER_ARRAY,
                                   [HSICOV_COORDINATE] = OWNER_COORDINATE,
                                   [HSICOV_ENCODING] = OWNER_ENCODING};
    if (!given->name || (size_t)given->place >= COUNT_OF(owners))
        return FAIL(error, STATUS_OPTIONS, "an attribute needs a name, and one of the places in hsicov.h");
    Attribute copy = {.name = copy_text(given->name, arena, error),
                      .owner = owners[given->place],
                      .text = copy_text(given->text, arena, error),
                      .units = copy_text(given->units, arena, error)};
    if (copy.text)
        copy.numbers = numbers_parse(copy.text, &copy.count, arena, error);
    else
        copy_numbers(given, &copy, arena, error);
    return !error->status && attributes_add(list, copy, arena, error);
}

int hsicov_set_attributes(hsicov *handle, const char *band_dimension, const hsicov_attribute *attributes,
                          size_t count)
{
    if (!handle_enter(handle, attributes || !count))
        return handle_finish(handle);
    Error *error = &handle->error;
    Arena arena = {0};
    Attributes list = {.band_dimension = copy_text(band_dimension, &arena, error), .in_memory = true};
    for (size_t i = 0; !error->status && i < count; i++)
        add_copy(&list, &attributes[i], &arena, error);
    if (error->status) {
        arena_free(&arena);
        return handle_finish(handle);
    }
    arena_free(&handle->attribute_arena);
    handle->attribute_arena = arena;
    handle->attributes = list;
    return HSICOV_OK;
}

int hsicov_get_validity(hsicov *handle, enum hsicov_type type, hsicov_validity *validity)
{
    Cube cube = {.path = MEMORY_PATH, .format = MEMORY_FORMAT, .bands = 1, .scale_factor = 1};
    if (!handle_enter(handle, validity) || !cube_find_type(type, &cube.type, &handle->error))
        return handle_finish(handle);
    const SampleType as_given = cube.type;
    Arena arena = {0};
    Problems problems = {0};
    attributes_describe(&handle->attributes, &cube, &problems, &arena);
    arena_free(&arena);
    handle->error = problems.nodata;
    const Nodata *nodata = &cube.nodata;
    *validity =
        (hsicov_validity){.other_sign = cube.type != as_given,
                          .fill_count = nodata->fill.count,
                          .min = nodata->min.given ? (double)nodata->min.value : -INFINITY,
                          .max = nodata->max.given ? (double)nodata->max.value : INFINITY,
                          .range_in_doubt = attributes_range_in_doubt(&handle->attributes, cube.type)};
    for (int i = 0; i < nodata->fill.count; i++)
        validity->fill[i] = (double)nodata->fill.values[i];
    return handle_finish(handle);
}

enum hsicov_topic hsicov_topic_of(const char *name)
{
    return name ? (enum hsicov_topic)attribute_topic(name) : HSICOV_TOPIC_NONE;
}

int hsicov_band_axis(const char *const *names, const int64_t *sizes, int count)
{
    return names && sizes ? named_band_axis(names, sizes, count, true) : HSICOV_AXIS_UNNAMED;
}
