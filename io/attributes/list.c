#include "io/attributes/list.h"

#include <inttypes.h>
#include <string.h>

bool attributes_add(Attributes *list, Attribute attribute, Arena *arena, Error *error)
{
    Attribute **end = &list->first;
    while (*end)
        end = &(*end)->next;
    *end = arena_copy(arena, &attribute, 1, sizeof attribute, error);
    return *end != NULL;
}

bool attributes_add_number(Attributes *list, Owner owner, const char *name, long double value, Arena *arena,
                           Error *error)
{
    const long double *number = arena_copy(arena, &value, 1, sizeof value, error);
    const Attribute attribute = {name, owner, .numbers = number, .count = 1, .type = TYPE_FLOAT64};
    return number && attributes_add(list, attribute, arena, error);
}

const Attribute *attributes_find(const Attributes *list, Owner owner, const char *name)
{
    const Attribute *entry = list->first;
    while (entry && (entry->owner != owner || strcmp(entry->name, name) != 0))
        entry = entry->next;
    return entry;
}

bool attribute_numbers(const Attribute *attribute, const Cube *cube, int64_t count, double *numbers,
                       Error *problem)
{
    if (!attribute)
        return false;
    if (attribute->numbers && attribute->count == count) {
        for (int64_t i = 0; i < count; i++)
            numbers[i] = (double)attribute->numbers[i];
        return true;
    }
    if (count == 1)
        return FAIL(problem, STATUS_FILE, "%s: %s of %s is not one number; correct it", cube->path,
                    attribute->name, array_name(cube));
    return FAIL(problem, STATUS_FILE, "%s: %s of %s is not %" PRId64 " numbers; correct it", cube->path,
                attribute->name, array_name(cube), count);
}
