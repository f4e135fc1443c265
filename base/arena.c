#include "base/arena.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

struct Allocation {
    struct Allocation *previous;
};

void *arena_alloc(Arena *arena, int64_t count, size_t size, Error *error)
{
    // calloc, so that pages which are never touched cost nothing.
    int64_t bytes = 0;
    const bool sane = count >= 0 && !__builtin_mul_overflow(count, size, &bytes);
    struct Allocation *allocation = sane ? calloc(1, (size_t)bytes + ALIGNMENT) : NULL;
    if (!allocation) {
        error_set(error, STATUS_MEMORY, "out of memory for %" PRId64 " items of %zu bytes", count, size);
        return NULL;
    }
    allocation->previous = arena->last;
    arena->last = allocation;
    return (char *)allocation + (ALIGNMENT - (uintptr_t)allocation % ALIGNMENT);
}

void *arena_copy(Arena *arena, const void *items, int64_t count, size_t size, Error *error)
{
    void *copy = arena_alloc(arena, count, size, error);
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
