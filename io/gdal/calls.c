#include "io/gdal/calls.h"

#include "base/redact.h"
#include "base/visit.h"
#include "io/common/file.h"
#include "io/gdal/forks.h"
#include "io/gdal/hdf5/library.h"
#include "io/gdal/remote/file_system.h"

#include <gdal_frmts.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static const char *const settings[][2] = {
    {"GDAL_ONE_BIG_READ", "NO"},              // GDAL 3.6 returns wrong BIL pixels with it
    {"CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"}, // it would leave a file beside the input
    {"GDAL_NUM_THREADS", "1"},                // the errors of GDAL's own threads would miss the trap
    {"GDAL_BAND_BLOCK_CACHE", "HASHSET"},     // the default table has a slot for every block of the cube
    {"VRT_NUM_THREADS", "1"},
    {"VRT_SHARED_SOURCE", "NO"}, // readers must not share the datasets behind a VRT
    {"GTIFF_IGNORE_READ_ERRORS", "NO"},
    {"GTIFF_DIRECT_IO", "NO"},
    {"GTIFF_VIRTUAL_MEM_IO", "NO"},
    {"GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"}, // a truncated JPEG is only a warning
};

// Registering reorders the list of drivers, which GDAL may walk in any call, as when it looks for a mask
// file. So a thread holds this for reading while it is inside a trap.
static pthread_rwlock_t driver_list = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t array_libraries = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int trap_depth, locked_depth;

static void CPL_STDCALL catch_message(CPLErr level, CPLErrorNum number, const char *text)
{
    (void)number;
    Trap *trap = CPLGetErrorHandlerUserData();
    const bool failure = level >= CE_Failure;
    if (level < CE_Warning || trap->failed || (trap->warned && !failure))
        return;
    char *redacted = redact_copy(&text);
    snprintf(trap->text, sizeof trap->text, "%s", text);
    free(redacted);
    strip_prefixes(trap->text);
    trap->failed = failure;
    trap->warned |= !failure;
}

void trap_begin_locked_if(Trap *trap, bool locked)
{
    forks_hold();
    trap->locked = locked;
    if (locked && locked_depth++ == 0)
        pthread_mutex_lock(&array_libraries);
    if (trap_depth++ == 0)
        pthread_rwlock_rdlock(&driver_list);
    trap->failed = trap->warned = false;
    trap->text[0] = '\0';
    trap->saved_options = CPLGetThreadLocalConfigOptions();
    CPLPushErrorHandlerEx(catch_message, trap);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
    const Hdf5Calls *hdf5 = locked ? hdf5_calls() : NULL;
    trap->silenced = hdf5 && hdf5->H5Eget_auto2(HDF5_DEFAULT, &trap->saved_printer, &trap->saved_data) >= 0;
    if (trap->silenced)
        hdf5->H5Eset_auto2(HDF5_DEFAULT, NULL, NULL);
}

void trap_begin(Trap *trap)
{
    trap_begin_locked_if(trap, false);
}

void trap_begin_locked(Trap *trap)
{
    trap_begin_locked_if(trap, true);
}

void trap_end(Trap *trap)
{
    if (trap->silenced)
        hdf5_calls()->H5Eset_auto2(HDF5_DEFAULT, trap->saved_printer, trap->saved_data);
    CPLSetThreadLocalConfigOptions((const char *const *)trap->saved_options);
    CSLDestroy(trap->saved_options);
    CPLPopErrorHandler();
    if (--trap_depth == 0)
        pthread_rwlock_unlock(&driver_list);
    if (trap->locked && --locked_depth == 0)
        pthread_mutex_unlock(&array_libraries);
    forks_allow();
}

bool trap_report(const Trap *trap, const char *path, const char *problem, Error *error)
{
    return visit_conclude(error) &&
           FAIL(error, STATUS_FILE, "%s: %s%s%s", path, problem, trap->text[0] ? ": " : "", trap->text);
}

bool trap_conclude(Trap *trap, bool done, const char *path, const char *problem, Error *error)
{
    trap_end(trap);
    return (done && !trap->failed && !visit_current()->failed) || trap_report(trap, path, problem, error);
}

void trap_begin_writing(Trap *trap)
{
    trap_begin(trap);
    CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", "NO");
    CPLSetThreadLocalConfigOption("CHECK_DISK_FREE_SPACE", "NO"); // it would look at /proc
}

bool trap_end_writing(Trap *trap, const char *path, Error *error)
{
    trap_end(trap);
    return !trap->failed ||
           FAIL(error, STATUS_FILE,
                "%s: GDAL could not write it (%s); check the free space and GDAL's installation", path,
                trap->text);
}

static const struct {
    void (*add_drivers)(void);
    unsigned kind;
    const char *only[6];
} sets[] = {
    [DRIVERS_ENVI] = {GDALRegister_ENVI, GDAL_OF_RASTER, {"ENVI"}},
    [DRIVERS_TIFF] = {GDALRegister_GTiff, GDAL_OF_RASTER, {"GTiff"}},
    [DRIVERS_MEMORY] = {GDALRegister_MEM, GDAL_OF_RASTER, {"MEM"}},
    [DRIVERS_RASTER] = {GDALAllRegister, GDAL_OF_RASTER, {NULL}},
    [DRIVERS_ARRAY] = {GDALAllRegister, GDAL_OF_MULTIDIM_RASTER, {"netCDF", "HDF5", "HDF4", "Zarr"}},
    [DRIVERS_VECTOR] = {GDALAllRegister,
                        GDAL_OF_VECTOR,
                        {"GeoJSON", "GPKG", "ESRI Shapefile", "FlatGeobuf", "KML"}},
};

static void register_drivers(Drivers drivers)
{
    static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool registered[DRIVERS_RASTER + 1];
    atomic_bool *done = &registered[min64(drivers, DRIVERS_RASTER)], *all = &registered[DRIVERS_RASTER];
    if (*done || *all)
        return;
    pthread_rwlock_unlock(&driver_list);
    // A waiting writer holds up new readers, and one of those may have a lock that an earlier reader needs.
    // With `registering`, a thread waits for the write lock only while its drivers are really missing.
    pthread_mutex_lock(&registering);
    if (!*done && !*all) {
        pthread_rwlock_wrlock(&driver_list);
        Trap plugins; // a broken plugin is not this file's fault
        trap_begin(&plugins);
        sets[drivers].add_drivers();
        trap_end(&plugins);
        *done = true;
        pthread_rwlock_unlock(&driver_list);
    }
    pthread_mutex_unlock(&registering);
    pthread_rwlock_rdlock(&driver_list);
}

static GDALDatasetH open_between(const char *before, const char *path, const char *after, Drivers drivers,
                                 const char *const *siblings)
{
    char *name = NULL;
    if (asprintf(&name, "%s%s%s", before, path, after) < 0)
        return NULL;
    register_drivers(drivers);
    GDALDatasetH dataset = GDALOpenEx(name, sets[drivers].kind | GDAL_OF_READONLY | GDAL_OF_VERBOSE_ERROR,
                                      sets[drivers].only[0] ? sets[drivers].only : NULL, NULL, siblings);
    free(name);
    return dataset;
}

GDALDatasetH dataset_open(const char *path, Drivers drivers, const char *const *siblings)
{
    if (file_is_web_zarr(path))
        return open_between("ZARR:\"", routed(path), "\"", drivers, siblings);
    return open_between("", routed_dataset(path), "", drivers, siblings);
}

GDALDatasetH dataset_open_as_netcdf(const char *path)
{
    return open_between("NETCDF:\"", routed(path), "\"", DRIVERS_ARRAY, NULL);
}

GDALDatasetH dataset_open_as_hdf5(const char *path)
{
    return open_between("HDF5:" NOTING_PREFIX, routed(path), "", DRIVERS_ARRAY, NULL);
}

GDALDriverH driver_for_writing(Drivers drivers)
{
    register_drivers(drivers);
    return GDALGetDriverByName(sets[drivers].only[0]);
}

GDALDriverH driver_named(const char *name)
{
    register_drivers(DRIVERS_VECTOR);
    return GDALGetDriverByName(name);
}

void dataset_close(GDALDatasetH dataset, bool locked)
{
    Trap trap;
    trap_begin_locked_if(&trap, locked);
    GDALClose(dataset);
    trap_end(&trap);
}

bool gdal_is_at_least(int major, int minor)
{
    return strtol(GDALVersionInfo("VERSION_NUM"), NULL, 10) >= GDAL_COMPUTE_VERSION(major, minor, 0);
}

const char *dataset_driver(GDALDatasetH dataset)
{
    return GDALGetDriverShortName(GDALGetDatasetDriver(dataset));
}

bool dataset_has_shape(GDALDatasetH dataset, const Cube *cube)
{
    return GDALGetRasterCount(dataset) == cube->bands && GDALGetRasterYSize(dataset) == cube->lines &&
           GDALGetRasterXSize(dataset) == cube->samples;
}

const char *structure_item(GDALMajorObjectH object, const char *name)
{
    const char *text = GDALGetMetadataItem(object, name, "IMAGE_STRUCTURE");
    return text ? text : "";
}

bool type_from_gdal(GDALDataType *transfer, SampleType *type, const char *path, Error *error)
{
    if (*transfer == GDT_Unknown || GDALDataTypeIsComplex(*transfer))
        return FAIL(error, STATUS_FILE,
                    "%s: its values are complex or not numbers; convert them to real numbers", path);
    static const SampleType signed_types[] = {
        [1] = TYPE_INT8, [2] = TYPE_INT16, [4] = TYPE_INT32, [8] = TYPE_INT64};
    static const SampleType unsigned_types[] = {
        [1] = TYPE_UINT8, [2] = TYPE_UINT16, [4] = TYPE_UINT32, [8] = TYPE_UINT64};
    const int bytes = GDALGetDataTypeSizeBytes(*transfer);
    if (GDALDataTypeIsFloating(*transfer)) {
        *type = bytes == 8 ? TYPE_FLOAT64 : TYPE_FLOAT32;
        *transfer = bytes == 8 ? GDT_Float64 : GDT_Float32;
    } else {
        *type = GDALDataTypeIsSigned(*transfer) ? signed_types[bytes] : unsigned_types[bytes];
    }
    return true;
}
