// Brings a block into a buffer: first which pixels are chosen, then their values.
#pragma once

#include "stream/screen.h"

#include <stdatomic.h>

// What the loaders of one window share.
typedef struct {
    Window window;
    // The disk has been asked for the lines before this one. It stays 0 while all are in the page cache.
    atomic_int_fast64_t requested;
} ReadAhead;

// One thread's readers, which open on first use.
typedef struct {
    const Selection *selection;
    int64_t bands, block_pixels;
    ReadAhead *read_ahead;
    Reader *reader, *mask_reader, *group_reader;
    LayerReaders *layer_readers;
} Loader;

static inline Loader loader_of(const Selection *selection, int64_t bands, int64_t block_pixels,
                               ReadAhead *read_ahead)
{
    return (Loader){
        .selection = selection, .bands = bands, .block_pixels = block_pixels, .read_ahead = read_ahead};
}

int64_t loader_bytes(const Selection *selection, int64_t block_pixels);
// Readies `screen` for screen_block. `values` gets the place of the block: `buffer`, or with `in_place` maybe
// the caller's own array. It is NULL if no pixel is chosen, and the cube is then not read.
bool loader_read(Loader *loader, Window window, const Screen *screen, char *buffer, bool in_place,
                 const char **values, Error *error);
void loader_close(const Loader *loader);
