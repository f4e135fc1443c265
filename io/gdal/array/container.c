// Chooses the reader of a file that needs this module, or says why none fits.
#include "base/paths.h"
#include "io/common/input_format.h"
#include "io/gdal/array/array.h"
#include "io/gdal/array/joined.h"
#include "io/gdal/array/netcdf_classic.h"
#include "io/gdal/array/zarr_version.h"
#include "io/gdal/entries.h"
#include "io/gdal/raster/raster.h"
#include "io/gdal/remote/local_copy.h"
#include "io/gdal/remote/route.h"
#include "io/mat/mat5.h"

#include <string.h>

enum { MATLAB_5 = 0x0100, MATLAB_7_3 = 0x0200 };

// The header of a MATLAB file ends in its version and a mark of its byte order. Returns 0 for another file.
static int matlab_version(const char *start)
{
    const unsigned char *end = (const unsigned char *)start + 124;
    if (memcmp(start, "MATLAB", 6) != 0)
        return 0;
    return memcmp(end + 2, "IM", 2) == 0 ? end[1] << 8 | end[0] : end[0] << 8 | end[1];
}

static bool is_matlab_5(const FileSource *opened)
{
    return matlab_version(opened->start) == MATLAB_5;
}

static bool is_matlab_hdf5(const FileSource *opened)
{
    return matlab_version(opened->start) == MATLAB_7_3;
}

// HDF5 lists MATLAB's axes backwards: bands, samples, lines.
static bool open_matlab_hdf5(FileSource *opened, Error *error)
{
    if (!opened->hints.band_axis)
        opened->hints.band_axis = 1;
    if (!array_open(opened, error))
        return FAIL(error, STATUS_FILE,
                    "%s: GDAL cannot open this MATLAB 7.3 file; check that it is whole, and that "
                    "GDAL has its HDF5 driver",
                    opened->source.cube.path);
    opened->source.cube.format = "MATLAB 7.3";
    opened->transposed = true;
    return true;
}

// Returns the name of the driver if the file holds shapes or a table, or else NULL. Call it inside a trap.
static const char *vector_format(const char *path)
{
    GDALDriverH driver = GDALIdentifyDriverEx(routed(path), GDAL_OF_VECTOR, NULL, NULL);
    if (!driver)
        return NULL;
    // Drivers such as netCDF's read both kinds, and their files are far more often rasters.
    const char *name = GDALGetDriverShortName(driver);
    return !GDALGetMetadataItem(driver, GDAL_DCAP_RASTER, NULL) || EQUAL(name, "GPKG") ? name : NULL;
}

// Explains why GDAL could not open the file as a raster. `problem` holds GDAL's own reason.
static bool refuse_unopened(const FileSource *opened, const Error *problem, Error *error)
{
    const char *path = opened->source.cube.path;
    if (file_is_web_zarr(path))
        return FAIL(error, STATUS_FILE, "%s: has no Zarr metadata; check the address", path);
    if (opened->indirect)
        return FAIL(error, STATUS_FILE,
                    "%s: is a folder, and not a Zarr store that GDAL can open; name the cubes in it, as in "
                    "%s/*.hdr",
                    path, path);
    Trap trap;
    trap_begin(&trap);
    const char *vector = vector_format(path);
    const bool raster = GDALIdentifyDriverEx(routed(path), GDAL_OF_RASTER, NULL, NULL) != NULL;
    trap_end(&trap);
    if (vector && opened->hints.layer)
        return FAIL(error, STATUS_FILE,
                    "%s: holds shapes or a table (%s) in a form that is not read; convert it with "
                    "ogr2ogr shapes.gpkg %s",
                    path, vector, path);
    if (vector)
        return FAIL(error, STATUS_FILE,
                    "%s: holds shapes or a table (%s), not pixels; give shapes to ⟦--mask⟧, ⟦--exclude⟧ or "
                    "⟦--classes⟧, and a spectrum to ⟦--target⟧",
                    path, vector);
    if (raster)
        return FAIL(error, problem->status, "%s", problem->text);
    if (has_extension(path, ".mat"))
        return FAIL(error, STATUS_FILE, "%s: is not a MATLAB file of version 5 or 7.3; save it with -v7",
                    path);
    return FAIL(error, STATUS_FILE,
                "%s: has no ENVI header beside it, and is in no format that this GDAL (" GDAL_RELEASE_NAME
                ") knows; check the file",
                path);
}

static bool starts_as_tiff(const FileSource *opened)
{
    return is_tiff(opened->start);
}

static bool open_tiff(FileSource *opened, Error *error)
{
    return gdal_raster_open(opened, DRIVERS_TIFF, error);
}

// GDAL's drivers for netCDF, HDF and Zarr do their own probing.
static bool open_arrays(FileSource *opened, Error *error)
{
    const char *path = opened->source.cube.path;
    if (opened->indirect && !zarr_check_version(path, error))
        return false;
    return netcdf_check_size(path, error) && array_open(opened, error) && join_partner(opened, error);
}

static bool open_other_raster(FileSource *opened, Error *error)
{
    const Cube *cube = &opened->source.cube;
    Error problem = {0};
    if (gdal_raster_open(opened, DRIVERS_RASTER, &problem))
        return true;
    // GDAL's ENVI driver takes any file that lies beside a header.
    if (!cube->format || EQUAL(cube->format, "ENVI"))
        return refuse_unopened(opened, &problem, error);
    return FAIL(error, problem.status, "%s", problem.text);
}

static const InputFormat formats[] = {
    {.probe = starts_as_tiff, .open = open_tiff},
    {.probe = is_matlab_5, .open = mat5_open},
    {.probe = is_matlab_hdf5, .open = open_matlab_hdf5},
    {.open = open_arrays},
    {.magic = "\x89HDF",
     .refusal =
         "GDAL cannot open this HDF5 or netCDF-4 file; check that it is whole, and that GDAL has the driver"},
    {.magic = "CDF\5",
     .refusal = "is netCDF's CDF-5 form, which GDAL does not open; convert it with nccopy ⟦-k⟧ nc4"},
    {.open = open_other_raster},
};

bool open_container(FileSource *opened, Error *error)
{
    // A local VRT may have remote members.
    if (!opened->remote) {
        Trap trap;
        trap_begin(&trap);
        opened->remote = remote_keep(opened->source.cube.path);
        trap_end(&trap);
    }
    return input_format_open(formats, COUNT_OF(formats), opened, error);
}
