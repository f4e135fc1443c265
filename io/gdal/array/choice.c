#include "io/gdal/array/choice.h"

#include "io/gdal/array/candidates.h"
#include "io/gdal/hdf5/file.h"

#include <inttypes.h>

enum { MAX_DEPTH = 32 };

typedef struct {
    const Variable **tail;
    Arena *arena;
    Error *error;
} Listing;

static bool add_variable(Listing *listing, GDALMDArrayH array)
{
    size_t rank = GDALMDArrayGetDimensionCount(array);
    if (rank > MAX_AXES)
        return true;
    Variable *variable = arena_alloc(listing->arena, 1, sizeof *variable, listing->error);
    const char *path = arena_format(listing->arena, listing->error, "%s", GDALMDArrayGetFullName(array));
    if (!variable || !path)
        return false;
    GDALExtendedDataTypeH type = GDALMDArrayGetDataType(array);
    *variable = (Variable){.path = path,
                           .name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
                           .numeric = GDALExtendedDataTypeGetClass(type) == GEDTC_NUMERIC,
                           .shape.rank = (int)rank};
    GDALExtendedDataTypeRelease(type);
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &rank);
    for (size_t i = 0; i < rank; i++) {
        variable->shape.sizes[i] = (int64_t)GDALDimensionGetSize(dimensions[i]);
        variable->dimensions[i] =
            arena_format(listing->arena, listing->error, "%s", GDALDimensionGetName(dimensions[i]));
    }
    GDALReleaseDimensions(dimensions, rank);
    *listing->tail = variable;
    listing->tail = &variable->next;
    return !listing->error->status;
}

static bool list_group(Listing *listing, GDALGroupH group, int depth)
{
    bool ok = true;
    // A grid mapping is an array with no dimensions.
    static const char *const options[] = {"SHOW_ZERO_DIM=YES", NULL};
    char **names = GDALGroupGetMDArrayNames(group, (CSLConstList)options);
    for (char **name = names; ok && name && *name; name++) {
        GDALMDArrayH array = GDALGroupOpenMDArray(group, *name, NULL);
        ok = !array || add_variable(listing, array);
        GDALMDArrayRelease(array);
    }
    CSLDestroy(names);
    names = depth < MAX_DEPTH ? GDALGroupGetGroupNames(group, NULL) : NULL;
    for (char **name = names; ok && name && *name; name++) {
        GDALGroupH child = GDALGroupOpenGroup(group, *name, NULL);
        ok = !child || list_group(listing, child, depth + 1);
        GDALGroupRelease(child);
    }
    CSLDestroy(names);
    return ok;
}

static const Variable *find_variable(const Catalogue *catalogue, const char *full_name)
{
    for (const Variable *variable = catalogue->variables; variable; variable = variable->next)
        if (strcmp(variable->path, full_name) == 0)
            return variable;
    return NULL;
}

bool catalogue_has(const Catalogue *catalogue, const char *full_name)
{
    return find_variable(catalogue, full_name) != NULL;
}

// The netCDF driver of GDAL 3.6 reads a lone string as the bytes of its address.
GDALMDArrayH catalogue_open(const Catalogue *catalogue, const char *path, const char *full_name)
{
    if (!catalogue->text_root || find_variable(catalogue, full_name)->numeric)
        return GDALGroupOpenMDArrayFromFullname(catalogue->root, full_name, NULL);
    return hdf5_would_abort_gdal(path, full_name)
               ? NULL
               : GDALGroupOpenMDArrayFromFullname(catalogue->text_root, full_name, NULL);
}

static const Product *product_of(const Catalogue *catalogue, const Variable *variable, int *rank)
{
    const Product *product = *variable->path == '/' ? product_match(NULL, variable->path, rank) : NULL;
    while (product && product->required_array && !catalogue_has(catalogue, product->required_array))
        product = product_match(product, variable->path, rank);
    return product;
}

// Returns -1 if there is none. Only a spatial name is sure to mean the same in two arrays.
static int spatial_axis_named(const Variable *variable, const char *name)
{
    for (int i = 0; dimension_is_spatial(name) && i < variable->shape.rank; i++)
        if (strcmp(variable->dimensions[i], name) == 0)
            return i;
    return -1;
}

bool catalogue_is_transposed(const Catalogue *catalogue, const char *full_name)
{
    const Variable *other = find_variable(catalogue, full_name), *chosen = catalogue->chosen;
    if (!other)
        return false;
    const int lines = spatial_axis_named(other, chosen->dimensions[catalogue->line_axis]);
    const int samples = spatial_axis_named(other, chosen->dimensions[catalogue->sample_axis]);
    return samples >= 0 && lines > samples;
}

bool catalogue_has_detector_first(const Catalogue *catalogue)
{
    const Variable *chosen = catalogue->chosen;
    return product_has_detector_first(chosen->path) ||
           dimensions_have_detector_first(chosen->dimensions[catalogue->line_axis],
                                          chosen->dimensions[catalogue->sample_axis]);
}

// Lists the axes that are left when extra ones of length 1, such as a single time, are dropped, and returns
// their number.
static int main_axes(const Variable *variable, int axes[MAX_AXES])
{
    int count = 0, extra = variable->shape.rank - 3;
    for (int i = 0; i < variable->shape.rank; i++)
        if (extra > 0 && dimension_is_droppable(variable->dimensions[i], variable->shape.sizes[i]))
            extra--;
        else
            axes[count++] = i;
    return count;
}

static int band_axis_of(const Variable *variable, bool by_elimination)
{
    return named_band_axis(variable->dimensions, variable->shape.sizes, variable->shape.rank, by_elimination);
}

static bool is_usable(const Variable *variable, const SourceHints *hints)
{
    int axes[MAX_AXES];
    const int count = main_axes(variable, axes);
    return variable->numeric && (count == 3 || (count == 2 && hints->layer));
}

enum {
    MERIT_USABLE = 1,
    MERIT_SPECTRAL,
    MERIT_PRODUCT,
    MERIT_FULL_NAME = MERIT_PRODUCT + 2 * PRODUCT_PATTERNS + 2
};

// Rates how likely the array is to be the one that is meant. It is 0 for one that cannot be.
static int merit(const Catalogue *catalogue, const Variable *variable, const SourceHints *hints)
{
    const char *wanted = hints->variable;
    if (wanted && strcmp(wanted + (*wanted == '/'), variable->path + (*variable->path == '/')) == 0)
        return MERIT_FULL_NAME;
    if (wanted && strcmp(wanted, variable->name) != 0)
        return 0;
    if (hints->layer)
        return MERIT_USABLE;
    int rank = 0;
    const Product *product = product_of(catalogue, variable, &rank);
    if (product)
        return MERIT_PRODUCT + 2 * (PRODUCT_PATTERNS - rank) + (product->partner != NULL);
    return !wanted && band_axis_of(variable, false) >= 0 ? MERIT_SPECTRAL : MERIT_USABLE;
}

static bool choose_variable(Catalogue *catalogue, const char *path, const SourceHints *hints, Error *error)
{
    Candidates candidates = {0};
    for (const Variable *variable = catalogue->variables; variable; variable = variable->next)
        if (is_usable(variable, hints))
            candidates_offer(&candidates, variable, merit(catalogue, variable, hints), variable->path,
                             &variable->shape);
    if (!*candidates.list)
        return FAIL(error, STATUS_FILE,
                    "%s: has no array of numbers with %s dimensions; if its bands are separate "
                    "arrays, join them with gdalbuildvrt -separate",
                    path, hints->layer ? "two or three" : "three");
    catalogue->chosen = candidates_choose(&candidates, path, hints, error);
    if (!catalogue->chosen)
        return false;
    catalogue->array = GDALGroupOpenMDArrayFromFullname(catalogue->root, catalogue->chosen->path, NULL);
    return catalogue->array || FAIL(error, STATUS_FILE, "%s: %s cannot be opened; copy the file again", path,
                                    catalogue->chosen->path);
}

// Returns the axis that is left when the other two have the size of the mask's cube, or -1.
static int axis_left_by(const Cube *cube, const Variable *variable, const int *axes)
{
    const bool turned = product_has_detector_first(variable->path);
    for (int band = 2; band >= 0; band--)
        if (variable->shape.sizes[axes[band == 0 ? 1 : 0]] == (turned ? cube->samples : cube->lines) &&
            variable->shape.sizes[axes[band == 2 ? 1 : 2]] == (turned ? cube->lines : cube->samples))
            return axes[band];
    return -1;
}

static bool choose_axes(Catalogue *catalogue, const char *path, const SourceHints *hints, Error *error)
{
    const Variable *variable = catalogue->chosen;
    int axes[MAX_AXES] = {0};
    const int count = main_axes(variable, axes);
    int band = -1, rank = 0;
    catalogue->product = product_of(catalogue, variable, &rank);
    if (count != 2 && hints->band_axis)
        band = hints->band_axis - 1;
    else if (variable->shape.rank == 3 && catalogue->product && catalogue->product->band_axis)
        band = catalogue->product->band_axis - 1;
    else if (count != 2)
        band = band_axis_of(variable, true);
    if (count != 2 && band < 0 && hints->like)
        band = axis_left_by(hints->like, variable, axes);
    catalogue->band_axis = band;
    catalogue->line_axis = axes[band == axes[0] ? 1 : 0];
    catalogue->sample_axis = axes[count == 2 || band == axes[2] ? 1 : 2];
    if (count == 2 || band == axes[0] || band == axes[1] || band == axes[2])
        return true;
    if (hints->layer)
        return FAIL(error, STATUS_FILE,
                    "%s: %s does not say which axis holds the bands; save it as a GeoTIFF", path,
                    variable->path);
    char choices[MESSAGE_BYTES / 2] = "";
    for (int i = 0; i < 3; i++)
        list_append(choices, sizeof choices,
                    CPLSPrintf("%d (%s, %" PRId64 " long)", axes[i] + 1, variable->dimensions[axes[i]],
                               variable->shape.sizes[axes[i]]));
    return FAIL(error, STATUS_OPTIONS, "%s: %s %s; give ⟦--band-axis⟧ one of %s", path, variable->path,
                hints->band_axis ? "has no such band axis" : "does not say which axis holds the bands",
                choices);
}

bool array_choose(Catalogue *catalogue, const char *path, const SourceHints *hints, Arena *arena,
                  Error *error)
{
    Listing listing = {&catalogue->variables, arena, error};
    if (!list_group(&listing, catalogue->root, 0))
        return false;
    return choose_variable(catalogue, path, hints, error) && choose_axes(catalogue, path, hints, error);
}
