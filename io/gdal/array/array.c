#include "io/gdal/array/array.h"

#include "io/common/metadata.h"
#include "io/gdal/array/grid.h"
#include "io/gdal/array/metadata.h"
#include "io/gdal/array/reader.h"
#include "io/gdal/array/zarr_chunks.h"
#include "io/gdal/hdf5/file.h"

#include <string.h>

typedef struct {
    ArrayPixels pixels;
    GDALDatasetH dataset;
    Catalogue catalogue;
} ArrayFile;

static bool get_georeference(const FileSource *opened, Georeference *georeference, Arena *arena, Error *error)
{
    const ArrayFile *array = opened->format;
    Trap trap;
    trap_begin_locked(&trap);
    const ItemFinder finder = {&array->catalogue, &opened->source.cube, arena};
    const bool ok = array_georeference(&finder, georeference, error);
    trap_end(&trap);
    return ok;
}

static void release(FileSource *opened)
{
    ArrayFile *array = opened->format;
    Trap trap;
    trap_begin_locked(&trap);
    array_pixels_close(&array->pixels);
    GDALMDArrayRelease(array->catalogue.array);
    GDALGroupRelease(array->catalogue.root);
    GDALGroupRelease(array->catalogue.text_root);
    GDALClose(array->dataset);
    trap_end(&trap);
}

// GDAL's HDF5 driver aborts on some files (hdf5/file.h). Its netCDF driver reads plain HDF5 too, and stands
// in for it there.
static bool avoid_abort(ArrayFile *array, const char *path, Error *error)
{
    if (!EQUAL(dataset_driver(array->dataset), "HDF5") || !hdf5_would_abort_gdal(path, NULL))
        return true;
    GDALDatasetH as_netcdf = dataset_open_as_netcdf(path);
    if (as_netcdf) {
        array->catalogue.text_root = GDALDatasetGetRootGroup(array->dataset);
        GDALClose(array->dataset);
        array->dataset = as_netcdf;
    }
    return as_netcdf ||
           FAIL(error, STATUS_FILE,
                "%s: has an attribute Dimension_Labels, so only GDAL's netCDF driver can read it, and that "
                "cannot open it; read a local copy, or delete the attribute",
                path);
}

static bool describe(FileSource *opened, ArrayFile *array, Error *error)
{
    const SourceHints *hints = &opened->hints;
    Cube *cube = &opened->source.cube;
    Catalogue *catalogue = &array->catalogue;
    cube->format = arena_format(&opened->arena, error, "%s", dataset_driver(array->dataset));
    cube->files = &cube->path;
    cube->file_count = 1;
    if (!avoid_abort(array, cube->path, error))
        return false;
    catalogue->root = GDALDatasetGetRootGroup(array->dataset);
    if (!catalogue->root)
        return FAIL(error, STATUS_FILE, "%s: GDAL cannot list its arrays; copy the file again", cube->path);
    if (!cube->format || !array_choose(catalogue, cube->path, hints, &opened->arena, error))
        return false;
    const Variable *variable = catalogue->chosen;
    cube->variable = variable->path;
    const Cube *like = hints->like;
    cube->turned = catalogue_has_detector_first(catalogue);
    opened->transposed = cube->turned;
    if (like && like->variable && !like->turned && !cube->turned && strcmp(like->path, cube->path) == 0)
        opened->transposed = catalogue_is_transposed(catalogue, like->variable);
    cube->lines = variable->shape.sizes[catalogue->line_axis];
    cube->samples = variable->shape.sizes[catalogue->sample_axis];
    cube->bands = catalogue->band_axis < 0 ? 1 : variable->shape.sizes[catalogue->band_axis];
    cube->interleave = catalogue->band_axis < catalogue->sample_axis ? INTERLEAVE_BIL : INTERLEAVE_BIP;
    if (catalogue->band_axis < catalogue->line_axis)
        cube->interleave = INTERLEAVE_BSQ;
    if (!array_pixels_open(&array->pixels, catalogue, cube, error) || !check_limits(cube, cube->path, error))
        return false;
    if (!array_metadata(catalogue, cube, &opened->arena, error))
        return false;
    return hints->layer || !EQUAL(cube->format, "Zarr") || zarr_check_chunks(opened, catalogue, error);
}

bool array_open(FileSource *opened, Error *error)
{
    ArrayFile *array = opened->format = arena_alloc(&opened->arena, 1, sizeof *array, error);
    if (!array)
        return false;
    Trap trap;
    trap_begin_locked(&trap);
    array->dataset = dataset_open(opened->source.cube.path, DRIVERS_ARRAY, NULL);
    const bool described = array->dataset && describe(opened, array, error);
    const bool ok = described && array_pixels_plan(opened, error);
    trap_end(&trap);
    // GDAL leaves out an array that it cannot open, as for a codec that it lacks.
    if (array->dataset && !array->catalogue.chosen && trap.failed && error->status == STATUS_FILE) {
        *error = (Error){0};
        trap_report(&trap, opened->source.cube.path, "has no cube that this GDAL can open", error);
    }
    opened->release = array->dataset ? release : NULL;
    opened->georeference = get_georeference;
    return ok;
}
