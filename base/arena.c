#include "base/arena.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, SMALL_BYTES = 1024 };

struct Allocation {
    struct Allocation *previous;
};

static void *allocate(Arena *arena, int64_t count, size_t size, bool zeroed, Error *error)
{
    int64_t bytes = 0;
    const bool sane = count >= 0 && !__builtin_mul_overflow(count, size, &bytes);
    // With calloc, pages that are never touched cost nothing. But only malloc keeps small blocks at hand.
    const bool by_calloc = zeroed && bytes > SMALL_BYTES;
    struct Allocation *allocation = NULL;
    if (sane)
        allocation = by_calloc ? calloc(1, (size_t)bytes + ALIGNMENT) : malloc((size_t)bytes + ALIGNMENT);
    if (!allocation) {
        error_set(error, STATUS_MEMORY, "out of memory for %" PRId64 " items of %zu bytes", count, size);
        return NULL;
    }
    allocation->previous = arena->last;
    arena->last = allocation;
    char *first = (char *)allocation + (ALIGNMENT - (uintptr_t)allocation % ALIGNMENT);
    return zeroed && !by_calloc ? memset(first, 0, (size_t)bytes) : first;
}

void *arena_alloc(Arena *arena, int64_t count, size_t size, Error *error)
{
    return allocate(arena, count, size, true, error);
}

void *arena_reserve(Arena *arena, int64_t count, size_t size, Error *error)
{
    return allocate(arena, count, size, false, error);
}

void *arena_copy(Arena *arena, const void *items, int64_t count, size_t size, Error *error)
{
    void *copy = arena_reserve(arena, count, size, error);
    return copy && count ? memcpy(copy, items, (size_t)count * size) : copy;
}

char *arena_format(Arena *arena, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int64_t size = (int64_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size, 1, error);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_free(Arena *arena)
{
    struct Allocation *last = arena->last;
    arena->last = NULL;
    while (last) {
        struct Allocation *previous = last->previous;
        free(last);
        last = previous;
    }
}
