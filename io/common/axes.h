// Decides which axis of an array holds its lines, its samples and its bands.
#pragma once

#include "io/common/file_source.h"

enum { MAX_AXES = 8, SHAPE_TEXT_BYTES = 200 };

typedef struct {
    int rank;
    int64_t sizes[MAX_AXES]; // as numpy or MATLAB shows them
    bool column_major;       // the first index runs fastest
} ArrayShape;

// Writes a text such as "145 x 145 x 200".
void format_shape(const ArrayShape *shape, char text[SHAPE_TEXT_BYTES]);

bool dimension_is_spatial(const char *name);
// Whether the first of two dimensions runs across the track, and the second along it.
bool dimensions_have_detector_first(const char *first, const char *second);
// Whether an array with over three dimensions may drop this one, as it may a single time.
bool dimension_is_droppable(const char *name, int64_t size);

enum { AXIS_UNNAMED = -1, AXIS_AMBIGUOUS = -2 };

// Returns the one axis with a spectral name, or AXIS_UNNAMED or AXIS_AMBIGUOUS. With `by_elimination`, it
// also takes the axis that is left when two of three have spatial names.
int named_band_axis(const char *const *names, const int64_t *sizes, int rank, bool by_elimination);

// This is for axes without names, as in numpy and MATLAB. They are lines, samples and bands, unless the hints
// name another band axis. It sets the sizes and the interleave as they are stored, and `transposed`. The cube
// must have its type.
bool assign_axes(FileSource *opened, const ArrayShape *shape, Error *error);
