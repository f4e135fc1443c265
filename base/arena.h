// Allocations that are freed together. Start from `Arena arena = {0}`. Not thread-safe.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct Allocation *last;
} Arena;

// Returns zeroed memory that is aligned to 64 bytes, or NULL with STATUS_MEMORY.
void *arena_alloc(Arena *arena, int64_t count, size_t size, Error *error);
// As arena_alloc, but the memory is not zeroed.
void *arena_reserve(Arena *arena, int64_t count, size_t size, Error *error);
void *arena_copy(Arena *arena, const void *items, int64_t count, size_t size, Error *error);
char *arena_format(Arena *arena, Error *error, const char *format, ...) __attribute__((format(printf, 3, 4)));
// Leaves the arena empty and usable. The Arena itself may lie in one of its own allocations, and is then
// gone.
void arena_free(Arena *arena);
