// Arrays whose axes have no names, as in numpy and MATLAB.
#pragma once

#include "io/common/file_source.h"

enum { MAX_AXES = 8, SHAPE_TEXT_BYTES = 200 };

typedef struct {
    int rank;
    int64_t sizes[MAX_AXES]; // as numpy or MATLAB shows them
    bool column_major;       // the first index runs fastest
} ArrayShape;

// "145 x 145 x 200"
void format_shape(const ArrayShape *shape, char text[SHAPE_TEXT_BYTES]);

// The axes are lines, samples and bands, unless the hints name another band axis. Sets the sizes and the
// interleave as they are stored, and `transposed`. The cube must have its type.
bool assign_axes(FileSource *opened, const ArrayShape *shape, Error *error);
