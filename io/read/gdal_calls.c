#include "io/read/gdal_calls.h"

#include <gdal_frmts.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static const char *const settings[][2] = {
    {"GDAL_ONE_BIG_READ", "NO"},              // GDAL 3.6 returns wrong BIL pixels with it
    {"CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"}, // it would leave a file beside the input
    {"GDAL_NUM_THREADS", "1"},                // the errors of GDAL's own threads would miss the trap
    {"VRT_NUM_THREADS", "1"},
    {"VRT_SHARED_SOURCE", "NO"}, // readers must not share the datasets behind a VRT
    {"GTIFF_IGNORE_READ_ERRORS", "NO"},
    {"GTIFF_DIRECT_IO", "NO"},
    {"GTIFF_VIRTUAL_MEM_IO", "NO"},
    {"GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"}, // a truncated JPEG is only a warning
};

static void CPL_STDCALL catch_message(CPLErr level, CPLErrorNum number, const char *text)
{
    (void)number;
    Trap *trap = CPLGetErrorHandlerUserData();
    const bool failure = level >= CE_Failure;
    if (level < CE_Warning || trap->failed || (trap->warned && !failure))
        return;
    snprintf(trap->text, sizeof trap->text, "%s", text);
    trap->failed = failure;
    trap->warned |= !failure;
}

void trap_begin(Trap *trap)
{
    trap->failed = trap->warned = false;
    trap->text[0] = '\0';
    trap->saved_options = CPLGetThreadLocalConfigOptions();
    CPLPushErrorHandlerEx(catch_message, trap);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
}

void trap_end(Trap *trap)
{
    CPLSetThreadLocalConfigOptions((const char *const *)trap->saved_options);
    CSLDestroy(trap->saved_options);
    CPLPopErrorHandler();
}

bool trap_report(const Trap *trap, const char *path, const char *problem, Error *error)
{
    return FAIL(error, STATUS_FILE, "%s: %s%s%s", path, problem, trap->text[0] ? ": " : "", trap->text);
}

GDALDatasetH dataset_open(const char *path, Drivers drivers, unsigned kind, const char *const *siblings)
{
    static void (*const registrars[])(void) = {GDALRegister_ENVI, GDALRegister_GTiff, GDALAllRegister};
    static const char *const only[][2] = {{"ENVI", NULL}, {"GTiff", NULL}};
    // Registering reorders the list of drivers that another thread's open may be walking.
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    static atomic_bool registered[COUNT_OF(registrars)];

    if (!registered[drivers]) {
        pthread_rwlock_wrlock(&lock);
        Trap plugins; // a broken plugin is not this file's fault
        trap_begin(&plugins);
        if (!registered[drivers])
            registrars[drivers]();
        trap_end(&plugins);
        registered[drivers] = true;
        pthread_rwlock_unlock(&lock);
    }
    pthread_rwlock_rdlock(&lock);
    GDALDatasetH dataset = GDALOpenEx(path, kind | GDAL_OF_READONLY | GDAL_OF_VERBOSE_ERROR,
                                      drivers == DRIVERS_ALL ? NULL : only[drivers], NULL, siblings);
    pthread_rwlock_unlock(&lock);
    return dataset;
}

bool dataset_georeference(GDALDatasetH dataset, Georeference *georeference, Arena *arena, Error *error)
{
    georeference->has_transform = GDALGetGeoTransform(dataset, georeference->transform) == CE_None;
    const char *wkt = GDALGetProjectionRef(dataset);
    if (!wkt || !*wkt)
        return true;
    georeference->wkt = arena_format(arena, error, "%s", wkt);
    return georeference->wkt != NULL;
}

bool is_tiff(const char *start)
{
    return memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
           memcmp(start, "II+\0", 4) == 0 || memcmp(start, "MM\0+", 4) == 0;
}
