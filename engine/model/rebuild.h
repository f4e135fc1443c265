// Turns scores in the caller's memory back into pixels.
#pragma once

#include "engine/model/model.h"

typedef struct {
    const Model *model; // one with components
    const char *scores;
    int64_t pixel_step, component_step; // in bytes
    bool single;                        // the scores and the values are float32, and not float64
    int64_t pixels;
    void *values; // pixel after pixel
} Rebuilding;

bool rebuild_pixels(const Context *context, const Rebuilding *what, Error *error);
