// Which axis of an array holds its lines, its samples and its bands.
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

bool dimension_is_spatial(const char *name);
// Whether the first of two dimensions runs across the track, and the second along it.
bool dimensions_have_detector_first(const char *first, const char *second);
// Whether an array with over three dimensions may drop this one, as it may a single time.
bool dimension_is_droppable(const char *name, int64_t size);

enum { AXIS_UNNAMED = -1, AXIS_AMBIGUOUS = -2 };

// The one axis with a spectral name or, if `by_elimination`, the one that two spatial names leave of three.
int named_band_axis(const char *const *names, const int64_t *sizes, int rank, bool by_elimination);

// For axes without names, as in numpy and MATLAB. They are lines, samples and bands, unless the hints name
// another band axis. Sets the sizes and the interleave as they are stored, and `transposed`. The cube must
// have its type.
bool assign_axes(FileSource *opened, const ArrayShape *shape, Error *error);
