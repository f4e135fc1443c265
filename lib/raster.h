// A sink that writes into memory which the caller gives once the size is known.
#pragma once

#include "core/sink.h"

#include <hsicov.h>

typedef struct {
    Sink sink;
    hsicov_allocator allocate;
    void *user;
    Window window;
    int64_t bands;
    float *values; // in BIP order
    bool on_card;
    CardArray place; // of the values, if they lie there
} CallerRaster;

// The raster lies on the same GPU as `pixels`, or on the host if that is NULL.
CallerRaster caller_raster(hsicov_allocator allocate, void *user, const CardArray *pixels);
