#include "io/gdal/array/item.h"

#include "io/attributes/meaning.h"
#include "io/common/number_text.h"

enum { MAX_ITEM_VALUES = 1 << 20 };

// Resolves the first `length` characters of `path`, as item_find describes.
static const char *full_name(const ItemFinder *finder, const char *path, int length, Error *problem)
{
    const Variable *cube = finder->catalogue->chosen;
    if (*path == '/')
        return arena_format(finder->arena, problem, "%.*s", length, path);
    int group = (int)max64(cube->name - cube->path - 1, 0);
    if (*path != '.')
        return arena_format(finder->arena, problem, "%.*s/%.*s", group, cube->path, length, path);
    if (path[1] == '.')
        while (group > 0 && cube->path[--group] != '/')
            continue;
    return arena_format(finder->arena, problem, "%.*s", group ? group : 1, cube->path);
}

// Text may be a list, as in "{450, 550}".
static void take_text(Attribute *item, const char *text, Arena *arena, Error *problem)
{
    item->text = arena_format(arena, problem, "%s", text);
    item->numbers = numbers_parse(text, &item->count, arena, problem);
}

static void take_doubles(Attribute *item, const double *values, size_t count, Arena *arena, Error *problem)
{
    long double *numbers = arena_alloc(arena, (int64_t)count, sizeof *numbers, problem);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = values[i];
    item->numbers = numbers;
    item->count = numbers ? (int64_t)count : 0;
}

// Releases `type`, and returns GDT_Unknown for text.
static GDALDataType numeric_type(GDALExtendedDataTypeH type)
{
    const GDALDataType numeric = GDALExtendedDataTypeGetNumericDataType(type);
    GDALExtendedDataTypeRelease(type);
    return numeric;
}

static void read_attribute(GDALAttributeH attribute, Attribute *item, Arena *arena, Error *problem)
{
    item->name = arena_format(arena, problem, "%s", GDALAttributeGetName(attribute));
    const GDALDataType type = numeric_type(GDALAttributeGetDataType(attribute));
    if (GDALDataTypeIsFloating(type)) {
        item->type = type == GDT_Float64 ? TYPE_FLOAT64 : TYPE_FLOAT32;
        size_t count = 0;
        double *values = GDALAttributeReadAsDoubleArray(attribute, &count);
        take_doubles(item, values, values ? count : 0, arena, problem);
        CPLFree(values);
        return;
    }
    // Text keeps every digit of a 64-bit integer.
    char **words = GDALAttributeReadAsStringArray(attribute);
    const int count = CSLCount(words);
    if (count == 1 && type == GDT_Unknown) {
        take_text(item, words[0], arena, problem);
    } else {
        long double *numbers = arena_alloc(arena, count, sizeof *numbers, problem);
        while (numbers && item->count < count && number_parse_all(words[item->count], &numbers[item->count]))
            item->count++;
        item->numbers = item->count == count ? numbers : NULL;
    }
    CSLDestroy(words);
}

// Opens the attributes of the array, or of the group if `array` is NULL. Release them with
// GDALReleaseAttributes.
static GDALAttributeH *open_attributes(GDALMDArrayH array, GDALGroupH group, size_t *count)
{
    // GDAL otherwise hides those that it interprets itself. Its own fill value may be a default that the file
    // never declared, so that is no substitute.
    static const char *const options[] = {"SHOW_ALL=YES", NULL};
    *count = 0;
    if (array)
        return GDALMDArrayGetAttributes(array, count, (CSLConstList)options);
    return group ? GDALGroupGetAttributes(group, count, (CSLConstList)options) : NULL;
}

static void find_attribute(GDALMDArrayH array, GDALGroupH group, const char *name, Attribute *item,
                           Arena *arena, Error *problem)
{
    size_t count = 0;
    GDALAttributeH *attributes = open_attributes(array, group, &count);
    for (size_t i = 0; !item->name && i < count; i++)
        if (strcmp(GDALAttributeGetName(attributes[i]), name) == 0)
            read_attribute(attributes[i], item, arena, problem);
    GDALReleaseAttributes(attributes, count);
}

// Releases `type`.
static bool read_whole(GDALMDArrayH array, size_t count, GDALExtendedDataTypeH type, void *values)
{
    const GUInt64 start = 0;
    const bool ok = GDALMDArrayRead(array, &start, &count, NULL, NULL, type, values, NULL, 0);
    GDALExtendedDataTypeRelease(type);
    return ok;
}

static bool read_array(GDALMDArrayH array, Attribute *item, Arena *arena, Error *problem)
{
    const size_t count = GDALMDArrayGetTotalElementsCount(array);
    const bool is_text = numeric_type(GDALMDArrayGetDataType(array)) == GDT_Unknown;
    if (GDALMDArrayGetDimensionCount(array) > 1 || count > (is_text ? 1 : MAX_ITEM_VALUES))
        return true;
    item->name = arena_format(arena, problem, "%s", GDALMDArrayGetName(array));
    if (is_text) {
        char *text = NULL;
        if (!read_whole(array, count, GDALExtendedDataTypeCreateString(0), (void *)&text) || !text)
            return false;
        take_text(item, text, arena, problem);
        CPLFree(text);
        return true;
    }
    double *values = arena_alloc(arena, (int64_t)count, sizeof *values, problem);
    if (!values || !read_whole(array, count, GDALExtendedDataTypeCreate(GDT_Float64), values))
        return false;
    take_doubles(item, values, count, arena, problem);
    Attribute units = {0};
    find_attribute(array, NULL, "Units", &units, arena, problem);
    const char *unit = GDALMDArrayGetUnit(array);
    item->units = unit && *unit ? arena_format(arena, problem, "%s", unit) : units.text;
    return true;
}

static void find_in_group(const ItemFinder *finder, const char *path, const char *name, Attribute *item,
                          Error *problem)
{
    GDALGroupH root = finder->catalogue->root;
    GDALGroupH group = path[1] ? GDALGroupOpenGroupFromFullname(root, path, NULL) : root;
    find_attribute(NULL, group, name, item, finder->arena, problem);
    if (group != root)
        GDALGroupRelease(group);
}

Attribute item_find(const ItemFinder *finder, const char *place, Error *problem)
{
    Attribute item = {0};
    if (!place)
        return item;
    if (*place == '@') {
        find_attribute(finder->catalogue->array, NULL, place + 1, &item, finder->arena, problem);
        return item;
    }
    const char *at = strrchr(place, '@');
    const char *path = full_name(finder, place, (int)(at ? (size_t)(at - place) : strlen(place)), problem);
    if (!path)
        return item;
    if (!catalogue_has(finder->catalogue, path)) {
        if (at)
            find_in_group(finder, path, at + 1, &item, problem);
        return item;
    }
    GDALMDArrayH array = catalogue_open(finder->catalogue, finder->cube->path, path);
    if (array && at)
        find_attribute(array, NULL, at + 1, &item, finder->arena, problem);
    else if (!array || !read_array(array, &item, finder->arena, problem))
        error_set(problem, STATUS_FILE, "%s: %s cannot be read; copy the file again", finder->cube->path,
                  path);
    GDALMDArrayRelease(array);
    return item;
}

bool item_numbers(const ItemFinder *finder, const char *place, int64_t count, double *numbers, Error *problem)
{
    Attribute item = item_find(finder, place, problem);
    if (!item.name)
        return false;
    item.name = place + (*place == '@');
    return attribute_numbers(&item, finder->cube, count, numbers, problem);
}

static int shared_groups(const char *a, const char *b)
{
    int count = 0;
    for (; *a && *a == *b; a++, b++)
        count += *a == '/';
    return count;
}

static bool has_length(const Variable *variable, int64_t length)
{
    return variable->shape.rank <= 1 && (variable->shape.rank ? variable->shape.sizes[0] : 1) == length;
}

const char *item_nearest(const ItemFinder *finder, const char *name, int64_t length)
{
    const char *nearest = NULL;
    int best = -1;
    for (const Variable *variable = finder->catalogue->variables; variable; variable = variable->next) {
        if (!has_length(variable, length) || !EQUAL(variable->name, name))
            continue;
        const int nearness = shared_groups(variable->path, finder->catalogue->chosen->path);
        if (nearness >= best) {
            nearest = nearness > best ? variable->path : NULL;
            best = nearness;
        }
    }
    return nearest;
}

static bool list_attributes(GDALMDArrayH array, GDALGroupH group, Owner owner, Attributes *list, Arena *arena,
                            Error *error)
{
    size_t count = 0;
    GDALAttributeH *attributes = open_attributes(array, group, &count);
    for (size_t i = 0; !error->status && i < count; i++) {
        if (attribute_topic(GDALAttributeGetName(attributes[i])) == TOPIC_NONE)
            continue;
        Attribute entry = {.owner = owner};
        read_attribute(attributes[i], &entry, arena, error);
        attributes_add(list, entry, arena, error);
    }
    GDALReleaseAttributes(attributes, count);
    return !error->status;
}

// An item that cannot be read is listed as such, so that it fails only a run that needs it.
static bool list_item(const ItemFinder *finder, const char *place, Owner owner, const char *name,
                      Attributes *list, Error *error)
{
    if (!place)
        return true;
    Error problem = {0};
    Attribute entry = item_find(finder, place, &problem);
    entry.name = name;
    entry.owner = owner;
    entry.nearness = shared_groups(place, finder->catalogue->chosen->path);
    return keep_problem(&entry.unreadable, &problem, finder->arena, error) &&
           attributes_add(list, entry, finder->arena, error);
}

static bool list_coordinates(const ItemFinder *finder, Attributes *list, Error *error)
{
    for (const Variable *variable = finder->catalogue->variables; variable; variable = variable->next) {
        const bool is_wanted = attribute_topic(variable->name) == TOPIC_BANDS ||
                               (list->band_dimension && EQUAL(variable->name, list->band_dimension));
        if (is_wanted && has_length(variable, finder->cube->bands) &&
            !list_item(finder, variable->path, OWNER_COORDINATE, variable->path, list, error))
            return false;
    }
    const Product *product = finder->catalogue->product;
    return !product || (list_item(finder, product->wavelengths, OWNER_PRODUCT, "wavelength", list, error) &&
                        list_item(finder, product->fwhm, OWNER_PRODUCT, "fwhm", list, error));
}

bool item_list(const ItemFinder *finder, Attributes *list, Error *error)
{
    const Catalogue *catalogue = finder->catalogue;
    Arena *arena = finder->arena;
    if (catalogue->band_axis >= 0)
        list->band_dimension = catalogue->chosen->dimensions[catalogue->band_axis];
    const char *path = full_name(finder, ".", 1, error);
    GDALGroupH group = path && path[1] ? GDALGroupOpenGroupFromFullname(catalogue->root, path, NULL) : NULL;
    const bool ok = list_attributes(catalogue->array, NULL, OWNER_ARRAY, list, arena, error) &&
                    list_attributes(NULL, group, OWNER_GROUP, list, arena, error) &&
                    list_attributes(NULL, catalogue->root, OWNER_FILE, list, arena, error);
    GDALGroupRelease(group);
    return ok && list_coordinates(finder, list, error);
}
