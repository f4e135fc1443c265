#include "io/common/axes.h"

#include "io/common/metadata.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    int64_t sizes[3];
    int band_axis; // from 0
} Axes;

void format_shape(const ArrayShape *shape, char text[SHAPE_TEXT_BYTES])
{
    snprintf(text, SHAPE_TEXT_BYTES, "one value");
    for (int i = 0, used = 0; i < shape->rank; i++)
        used += snprintf(text + used, (size_t)(SHAPE_TEXT_BYTES - used), "%s%" PRId64, i ? " x " : "",
                         shape->sizes[i]);
}

// Whether `name` is one of the `names` or holds one of the `parts`, in any letter case.
static bool is_named_like(const char *name, const char *const *names, const char *const *parts)
{
    while (*names && strcasecmp(name, *names) != 0)
        names++;
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *names || *parts;
}

static bool dimension_is_spectral(const char *name)
{
    static const char *const names[] = {"wl", NULL};
    static const char *const parts[] = {"band",     "wavelength", "wavenumber", "channel",
                                        "spectral", "wvl",        "lambda",     NULL};
    return is_named_like(name, names, parts);
}

bool dimension_is_spatial(const char *name)
{
    static const char *const names[] = {"x",   "y",    "lat",  "lon",  "row", "rows",
                                        "col", "cols", "xdim", "ydim", NULL};
    static const char *const parts[] = {"track",     "line",    "sample",   "column", "latitude",
                                        "longitude", "easting", "northing", NULL};
    return is_named_like(name, names, parts);
}

// python/hsicov/_xarray.py has the same names.
bool dimensions_have_detector_first(const char *first, const char *second)
{
    static const char *const none[] = {NULL};
    static const char *const across[] = {"crosstrack", "cross_track", "xtrack", NULL};
    static const char *const along[] = {"downtrack", "down_track", "alongtrack", "along_track", NULL};
    return is_named_like(first, none, across) && is_named_like(second, none, along);
}

bool dimension_is_droppable(const char *name, int64_t size)
{
    return size == 1 && !dimension_is_spectral(name) && !dimension_is_spatial(name);
}

int named_band_axis(const char *const *names, const int64_t *sizes, int rank, bool by_elimination)
{
    int spectral = AXIS_UNNAMED, other = AXIS_UNNAMED, spatial_count = 0, extra = rank - 3;
    for (int i = 0; i < rank; i++) {
        if (extra > 0 && dimension_is_droppable(names[i], sizes[i]))
            extra--;
        else if (dimension_is_spectral(names[i]))
            spectral = spectral == AXIS_UNNAMED ? i : AXIS_AMBIGUOUS;
        else if (dimension_is_spatial(names[i]))
            spatial_count++;
        else
            other = i;
    }
    return spectral == AXIS_UNNAMED && by_elimination && extra == 0 && spatial_count == 2 ? other : spectral;
}

// Extra axes of length 1, such as a batch of one, are dropped. Returns false if more than three are left.
static bool find_cube_axes(const ArrayShape *shape, int named_axis, Axes *axes)
{
    int count = 0, extra = shape->rank - 3;
    axes->band_axis = 2;
    for (int i = 0; i < shape->rank; i++) {
        if (extra > 0 && shape->sizes[i] == 1 && i != named_axis) {
            extra--;
            continue;
        }
        if (count == 3)
            return false;
        if (i == named_axis)
            axes->band_axis = count;
        axes->sizes[count++] = shape->sizes[i];
    }
    return true;
}

// A layer may have its bands first, as rasterio reads it, where only that gives it the size of its cube.
static bool has_bands_first(const ArrayShape *shape, const Cube *like)
{
    if (!like || shape->rank != 3)
        return false;
    const int64_t *sizes = shape->sizes;
    const bool fits_as_it_is = sizes[0] == like->lines && sizes[1] == like->samples;
    return !fits_as_it_is && sizes[1] == like->lines && sizes[2] == like->samples;
}

static bool find_axes(const ArrayShape *shape, const SourceHints *hints, const char *path, Axes *axes,
                      Error *error)
{
    char text[SHAPE_TEXT_BYTES];
    format_shape(shape, text);
    const int64_t *sizes = shape->sizes;
    if (hints->band_axis > shape->rank)
        return FAIL(error, STATUS_OPTIONS, "%s: its array (%s) has no axis %d; correct ⟦--band-axis⟧", path,
                    text, hints->band_axis);
    const int named_axis = has_bands_first(shape, hints->like) ? 0 : hints->band_axis - 1;
    if (shape->rank >= 3 && find_cube_axes(shape, named_axis, axes))
        return true;
    // In a table of spectra, each is a line of one sample.
    if (shape->rank == 2 && hints->band_axis == 1)
        *axes = (Axes){{sizes[0], sizes[1], 1}, 0};
    else if (shape->rank == 2 && hints->band_axis == 2)
        *axes = (Axes){{sizes[0], 1, sizes[1]}, 2};
    else if (shape->rank == 2 && hints->layer)
        *axes = (Axes){{sizes[0], sizes[1], 1}, 2};
    else if (shape->rank == 1 && hints->layer)
        *axes = (Axes){{sizes[0], 1, 1}, 2};
    else if (shape->rank == 2)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: its array (%s) has two axes, not lines, samples and bands; if each row is a "
                    "spectrum give ⟦--band-axis 2⟧, and if each column is, ⟦--band-axis 1⟧",
                    path, text);
    else
        return FAIL(error, STATUS_FILE, "%s: its array (%s) is not lines x samples x bands; reshape it", path,
                    text);
    return true;
}

bool assign_axes(FileSource *opened, const ArrayShape *shape, Error *error)
{
    static const Interleave interleaves[] = {INTERLEAVE_BSQ, INTERLEAVE_BIL, INTERLEAVE_BIP};
    Cube *cube = &opened->source.cube;
    Axes axes = {0};
    if (!find_axes(shape, &opened->hints, cube->path, &axes, error))
        return false;
    if (shape->column_major)
        axes = (Axes){{axes.sizes[2], axes.sizes[1], axes.sizes[0]}, 2 - axes.band_axis};
    opened->transposed = shape->column_major;
    cube->interleave = interleaves[axes.band_axis];
    cube->bands = axes.sizes[axes.band_axis];
    cube->lines = axes.sizes[axes.band_axis == 0 ? 1 : 0];
    cube->samples = axes.sizes[axes.band_axis == 2 ? 1 : 2];
    return check_limits(cube, cube->path, error);
}
