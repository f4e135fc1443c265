// The attributes and the small arrays that describe a cube. Call these inside a locked trap.
#pragma once

#include "io/gdal/array/choice.h"

typedef struct {
    const Catalogue *catalogue;
    const Cube *cube; // for messages
    Arena *arena;
} ItemFinder;

typedef struct {
    bool found;
    const char *place;
    const char *text;           // NULL unless it is stored as text
    const long double *numbers; // NULL unless it is numbers, stored as such or spelt out
    int64_t count;              // of numbers
    GDALDataType type;          // in which they are stored
    const char *units;          // of an array, or NULL
} ArrayItem;

// `place` is "PATH" for an array of at most one dimension, or "PATH@NAME" for an attribute. PATH is a full
// name, or starts from the cube's group, which is "."; ".." is the group above, and "" is the cube.
// Letter case matters: scale_factor multiplies, and NEON's Scale_Factor divides. NULL finds nothing.
ArrayItem item_find(const ItemFinder *finder, const char *place, Error *problem);

// False where there is no such item, or it is not `count` numbers, which is a problem.
bool item_numbers(const ItemFinder *finder, const char *place, int64_t count, double *numbers,
                  Error *problem);

// Of the arrays with `length` values and one of the `names`, in any letter case, the full name of the one
// that lies nearest to the cube. NULL if there is none, or if two are as near, which is a problem.
const char *item_nearest(const ItemFinder *finder, const char *const *names, int64_t length, Error *problem);
