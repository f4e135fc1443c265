// Looks up items, which are the attributes and the small arrays that describe a cube. Call these inside a
// locked trap.
#pragma once

#include "io/attributes/list.h"
#include "io/gdal/array/choice.h"

typedef struct {
    const Catalogue *catalogue;
    const Cube *cube; // for messages
    Arena *arena;
} ItemFinder;

// `place` is "PATH" for an array of at most one dimension, or "PATH@NAME" for an attribute. PATH is a full
// name, or starts from the cube's group, which is "."; ".." is the group above, and "" is the cube.
// The result's name is NULL if nothing is there, and for a `place` of NULL.
Attribute item_find(const ItemFinder *finder, const char *place, Error *problem);

// Returns false if there is no such item. If the item is not `count` numbers, it also sets `problem`.
bool item_numbers(const ItemFinder *finder, const char *place, int64_t count, double *numbers,
                  Error *problem);

// Returns the full name of the array nearest to the cube that has `length` values and this name, in any
// letter case. Returns NULL if there is none, or if two are as near.
const char *item_nearest(const ItemFinder *finder, const char *name, int64_t length);

// Lists the attributes and the coordinates that may describe the cube. Fails only when out of memory.
bool item_list(const ItemFinder *finder, Attributes *list, Error *error);
