#include "engine/plume/shelf.h"

#include "base/pages.h"

#include <string.h>

bool shelf_open(Shelf *shelf, int64_t items, int64_t item_bytes, int64_t room, const char *beside,
                Arena *arena, Error *error)
{
    const int64_t held = min64(items, room / item_bytes);
    *shelf = (Shelf){item_bytes, held, .memory = arena_alloc(arena, held, (size_t)item_bytes, error)};
    if (!shelf->memory)
        return false;
    pages_prefer_huge(shelf->memory, held * item_bytes);
    if (held == items)
        return true;
    shelf->file = beside ? staged_open(beside, error) : staged_open_temporary(error);
    return shelf->file && staged_reserve(shelf->file, (items - held) * item_bytes, error);
}

void shelf_close(const Shelf *shelf)
{
    staged_close(shelf->file);
}

void *shelf_place(const Shelf *shelf, int64_t item, void *buffer)
{
    return item < shelf->held ? shelf->memory + item * shelf->item_bytes : buffer;
}

void *shelf_get(const Shelf *shelf, int64_t item, void *buffer, Error *error)
{
    const int64_t size = shelf->item_bytes;
    if (item >= shelf->held && !staged_read_at(shelf->file, buffer, size, (item - shelf->held) * size, error))
        return NULL;
    return shelf_place(shelf, item, buffer);
}

bool shelf_put(const Shelf *shelf, int64_t item, int64_t offset, const void *bytes, int64_t size,
               Error *error)
{
    if (item >= shelf->held)
        return staged_write_at(shelf->file, bytes, size, (item - shelf->held) * shelf->item_bytes + offset,
                               error);
    char *place = shelf->memory + item * shelf->item_bytes + offset;
    if (place != bytes)
        memcpy(place, bytes, (size_t)size);
    return true;
}
