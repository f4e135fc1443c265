#include "io/gdal/array/item.h"

#include "io/common/metadata.h"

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
static void take_text(ArrayItem *item, const char *text, Arena *arena, Error *problem)
{
    item->text = arena_format(arena, problem, "%s", text);
    item->numbers = numbers_parse(text, &item->count, arena, problem);
}

static void take_doubles(ArrayItem *item, const double *values, size_t count, Arena *arena, Error *problem)
{
    long double *numbers = arena_alloc(arena, (int64_t)count, sizeof *numbers, problem);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = values[i];
    item->numbers = numbers;
    item->count = numbers ? (int64_t)count : 0;
}

// Releases `type`. GDT_Unknown is text.
static GDALDataType numeric_type(GDALExtendedDataTypeH type)
{
    const GDALDataType numeric = GDALExtendedDataTypeGetNumericDataType(type);
    GDALExtendedDataTypeRelease(type);
    return numeric;
}

static void read_attribute(GDALAttributeH attribute, ArrayItem *item, Arena *arena, Error *problem)
{
    item->found = true;
    item->type = numeric_type(GDALAttributeGetDataType(attribute));
    if (GDALDataTypeIsFloating(item->type)) {
        size_t count = 0;
        double *values = GDALAttributeReadAsDoubleArray(attribute, &count);
        take_doubles(item, values, values ? count : 0, arena, problem);
        CPLFree(values);
        return;
    }
    // Text keeps every digit of a 64-bit integer.
    char **words = GDALAttributeReadAsStringArray(attribute);
    const int count = CSLCount(words);
    if (count == 1 && item->type == GDT_Unknown) {
        take_text(item, words[0], arena, problem);
    } else {
        long double *numbers = arena_alloc(arena, count, sizeof *numbers, problem);
        while (numbers && item->count < count && number_parse_all(words[item->count], &numbers[item->count]))
            item->count++;
        item->numbers = item->count == count ? numbers : NULL;
    }
    CSLDestroy(words);
}

// Of the array, or else of the group.
static void find_attribute(GDALMDArrayH array, GDALGroupH group, const char *name, ArrayItem *item,
                           Arena *arena, Error *problem)
{
    // GDAL otherwise hides those that it interprets itself.
    static const char *const options[] = {"SHOW_ALL=YES", NULL};
    size_t count = 0;
    GDALAttributeH *attributes = array ? GDALMDArrayGetAttributes(array, &count, (CSLConstList)options)
                                       : GDALGroupGetAttributes(group, &count, (CSLConstList)options);
    for (size_t i = 0; !item->found && i < count; i++)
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

static bool read_array(GDALMDArrayH array, ArrayItem *item, Arena *arena, Error *problem)
{
    const size_t count = GDALMDArrayGetTotalElementsCount(array);
    item->type = numeric_type(GDALMDArrayGetDataType(array));
    if (GDALMDArrayGetDimensionCount(array) > 1 || count > (item->type == GDT_Unknown ? 1 : MAX_ITEM_VALUES))
        return true;
    item->found = true;
    if (item->type == GDT_Unknown) {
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
    ArrayItem units = {0};
    find_attribute(array, NULL, "Units", &units, arena, problem);
    const char *unit = GDALMDArrayGetUnit(array);
    item->units = unit && *unit ? arena_format(arena, problem, "%s", unit) : units.text;
    return true;
}

static void find_in_group(const ItemFinder *finder, const char *path, const char *name, ArrayItem *item,
                          Error *problem)
{
    GDALGroupH root = finder->catalogue->root;
    GDALGroupH group = path[1] ? GDALGroupOpenGroupFromFullname(root, path, NULL) : root;
    if (group)
        find_attribute(NULL, group, name, item, finder->arena, problem);
    if (group != root)
        GDALGroupRelease(group);
}

ArrayItem item_find(const ItemFinder *finder, const char *place, Error *problem)
{
    ArrayItem item = {.place = place};
    if (!place)
        return item;
    if (*place == '@') {
        item.place++;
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
    GDALMDArrayH array = GDALGroupOpenMDArrayFromFullname(finder->catalogue->root, path, NULL);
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
    const ArrayItem item = item_find(finder, place, problem);
    if (!item.found)
        return false;
    if (!item.numbers || item.count != count)
        return FAIL(problem, STATUS_FILE, "%s: %s of %s is not %s; correct it", finder->cube->path,
                    item.place, finder->cube->variable,
                    count == 1 ? "one number" : CPLSPrintf("%d numbers", (int)count));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = (double)item.numbers[i];
    return true;
}

static int shared_groups(const char *a, const char *b)
{
    int count = 0;
    for (; *a && *a == *b; a++, b++)
        count += *a == '/';
    return count;
}

const char *item_nearest(const ItemFinder *finder, const char *const *names, int64_t length, Error *problem)
{
    const Variable *best = NULL, *rival = NULL;
    int best_score = -1;
    for (const Variable *variable = finder->catalogue->variables; variable; variable = variable->next) {
        if (variable->shape.rank > 1 || (variable->shape.rank ? variable->shape.sizes[0] : 1) != length ||
            CSLFindString((CSLConstList)names, variable->name) < 0)
            continue;
        const int score = shared_groups(variable->path, finder->catalogue->chosen->path);
        if (score == best_score)
            rival = variable;
        if (score > best_score) {
            best = variable;
            best_score = score;
            rival = NULL;
        }
    }
    if (!best || !rival)
        return best ? best->path : NULL;
    error_set(problem, STATUS_FILE,
              "%s: both %s and %s could belong to %s; choose bands by number with --bands",
              finder->cube->path, best->path, rival->path, finder->cube->variable);
    return NULL;
}
