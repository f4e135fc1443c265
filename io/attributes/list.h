// The attributes and coordinates of an array, as a file or a caller in memory lists them.
#pragma once

#include "base/arena.h"
#include "core/cube.h"

// A list with a number for each band is looked for in this order, up to OWNER_FILE.
typedef enum {
    OWNER_PRODUCT,    // the entry comes from where a sensor's product keeps it, under the conventional name
    OWNER_COORDINATE, // the entry is an array as long as the bands
    OWNER_ARRAY,
    OWNER_GROUP,
    OWNER_FILE,
    OWNER_ENCODING, // the entry was the array's, and xarray has applied it to the values
} Owner;

typedef struct Attribute {
    const char *name; // a coordinate's may be a full name, "/group/name"
    Owner owner;
    const char *text;           // NULL unless it is stored as text
    const long double *numbers; // NULL unless it is numbers, stored as such or spelt out
    int64_t count;              // of numbers
    SampleType type;            // in which the numbers are stored; an integer type for text
    const char *units;          // of a coordinate, or NULL
    int nearness;               // the number of groups that a coordinate shares with the array
    const char *unreadable;     // a whole message if reading the entry failed, or NULL
    struct Attribute *next;
} Attribute;

// Start from all zeros.
typedef struct {
    Attribute *first;
    const char *band_dimension; // its name, or NULL
    bool in_memory;             // the array is no longer in its file
} Attributes;

// Appends a copy of `attribute`, whose texts and numbers must last as long as the list.
bool attributes_add(Attributes *list, Attribute attribute, Arena *arena, Error *error);
bool attributes_add_number(Attributes *list, Owner owner, const char *name, long double value, Arena *arena,
                           Error *error);

// Returns the first entry with this owner and name, or NULL. Letter case matters, as scale_factor multiplies
// where NEON's Scale_Factor divides.
const Attribute *attributes_find(const Attributes *list, Owner owner, const char *name);

// Copies `count` numbers. Returns false if `attribute` is NULL. If it holds anything else, this also sets
// `problem`.
bool attribute_numbers(const Attribute *attribute, const Cube *cube, int64_t count, double *numbers,
                       Error *problem);

// Returns the name of the cube's array for a message.
static inline const char *array_name(const Cube *cube)
{
    return cube->variable ? cube->variable : "the array";
}
