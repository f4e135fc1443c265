// Lists and loads the arrays of real numbers in a MATLAB 5 file, through libmatio.
#pragma once

#include "io/common/axes.h"

#include <matio.h>

typedef struct MatArray {
    const struct MatArray *next;
    const char *path; // "cube", or "scene/cube" for a structure's field, as in a file of version 7.3
    ArrayShape shape;
    SampleType type;
    int64_t variable;       // the number of the variable that it is, or is a field of
    int64_t variable_bytes; // that loading it takes, with the other fields
} MatArray;

// `*first` is NULL where there is none.
bool mat5_list(const char *path, const MatArray **first, Arena *arena, Error *error);

// Returns the array's values. They last until Mat_VarFree(*variable), which follows a failure too.
const void *mat5_load(const char *path, const MatArray *array, matvar_t **variable, Error *error);
