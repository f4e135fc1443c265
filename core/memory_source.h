// A cube that lies in the caller's memory.
#pragma once

#include "base/arena.h"
#include "core/card_array.h"

#define MEMORY_PATH "pixels in memory"
#define MEMORY_FORMAT "memory"

typedef struct {
    const void *first; // the value at line 0, sample 0 and band 0; it need not be aligned
    Strides steps;     // in bytes, and may be 0 or negative
    bool swapped;      // the values are in the other byte order
} MemoryArray;

// The interleave whose windows are the quickest to copy.
Interleave memory_interleave(Strides steps);

// Of `shape`, only the size, type and interleave are used. `masked` has a byte for each value, which is
// non-zero where that is not data, or its `first` is NULL. Both arrays must outlive the source.
Source *memory_source_open_array(MemoryArray values, MemoryArray masked, const Cube *shape, Error *error);

// Sets `lent` to the values and the masked values of one window, which last until the next call.
typedef bool MemoryLender(void *user, const void *token, Window window, MemoryArray lent[2], Error *error);
// Makes a memory source call `lend` for each window in order, in place of reading its arrays. The token is
// the address of its first value.
void memory_source_borrow_from(Source *source, MemoryLender *lend, void *user);

// Marks the values of a memory source as lying on a GPU. `place` needs no address or steps.
void memory_source_put_on_card(Source *source, CardArray place);
// Fails if the cube's values lie on a GPU, where `work` cannot run.
bool memory_source_refuse(const Cube *cube, const char *work, Error *error);

// Returns an arena that lasts as long as the memory source.
Arena *memory_source_arena(Source *source);

// As memory_source_open_array, for values that are dense and in the machine's byte order.
Source *memory_source_open(const void *values, const Cube *shape, Error *error);
