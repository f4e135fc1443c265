// Keeps items of one size: as many as there is room for in memory, and the rest in a temporary file. Threads
// may use different items at once, or read the same.
#pragma once

#include "io/common/staged.h"

typedef struct {
    int64_t item_bytes;
    int64_t held; // the number of items, from the first, that are in memory
    char *memory;
    Staged *file; // or NULL
} Shelf;

// The file lies in the folder of `beside`, or else in TMPDIR. Close after a failure too.
bool shelf_open(Shelf *shelf, int64_t items, int64_t item_bytes, int64_t room, const char *beside,
                Arena *arena, Error *error);
void shelf_close(const Shelf *shelf);

// Returns where an item may be made or changed, which is its own memory, or else `buffer`.
void *shelf_place(const Shelf *shelf, int64_t item, void *buffer);
// As shelf_place, but reads the item into `buffer` if it is in the file. Returns NULL on failure.
void *shelf_get(const Shelf *shelf, int64_t item, void *buffer, Error *error);
bool shelf_put(const Shelf *shelf, int64_t item, int64_t offset, const void *bytes, int64_t size,
               Error *error);
