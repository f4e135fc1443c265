// Wraps the calls to GDAL, so that nothing is printed and no setting outlasts a call.
#pragma once

#include "base/arena.h"
#include "core/cube.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <gdal.h>

// A trap catches GDAL's messages and sets hsicov's options for this thread. Every call to GDAL lies between
// trap_begin and trap_end, on one thread. Traps may nest.
typedef struct {
    bool failed;
    bool warned;
    char text[MESSAGE_BYTES / 2]; // the first failure, or else the first warning
    char **saved_options;
    bool locked, silenced;
    void *saved_printer, *saved_data; // HDF5's
} Trap;

void trap_begin(Trap *trap);
// The netCDF and HDF5 libraries serve one thread at a time, and HDF5 prints its errors. So a locked trap
// waits until no other thread is in one, and keeps HDF5 quiet.
void trap_begin_locked(Trap *trap);
void trap_begin_locked_if(Trap *trap, bool locked);
void trap_end(Trap *trap);
// Sets "PATH: PROBLEM: GDAL's reason", and returns false.
bool trap_report(const Trap *trap, const char *path, const char *problem, Error *error);
// Ends the trap, and reports in that way unless the work was `done` and GDAL saw no failure.
bool trap_conclude(Trap *trap, bool done, const char *path, const char *problem, Error *error);

#define DAMAGED_OR_CHANGED "is damaged, or changed during the run"

// In this trap GDAL writes no sidecars. Its end fails if GDAL reported a failure, which is the only sign of
// one while a file is being closed.
void trap_begin_writing(Trap *trap);
bool trap_end_writing(Trap *trap, const char *path, Error *error);

// Each of these is a set of drivers to register, as registering all of them takes longer than a small job.
typedef enum {
    DRIVERS_ENVI,
    DRIVERS_TIFF,
    DRIVERS_MEMORY,
    DRIVERS_RASTER,
    DRIVERS_ARRAY,
    DRIVERS_VECTOR
} Drivers;

// `siblings` may be NULL.
GDALDatasetH dataset_open(const char *path, Drivers drivers, const char *const *siblings);
// These open a file's arrays with that driver, whichever GDAL itself would choose.
GDALDatasetH dataset_open_as_netcdf(const char *path);
GDALDatasetH dataset_open_as_hdf5(const char *path);   // so that its reads can be noted: see file_system.h
GDALDriverH driver_for_writing(Drivers drivers);       // This takes the set of ENVI, TIFF or memory.
GDALDriverH driver_named(const char *name);            // of any kind, or NULL
void dataset_close(GDALDatasetH dataset, bool locked); // in a trap of its own; takes NULL
bool gdal_is_at_least(int major, int minor); // This asks the library that is loaded, not its headers.
const char *dataset_driver(GDALDatasetH dataset);
bool dataset_has_shape(GDALDatasetH dataset, const Cube *cube);
// Returns an item of a dataset's or a band's IMAGE_STRUCTURE metadata, or "".
const char *structure_item(GDALMajorObjectH object, const char *name);

// GDAL takes this much memory for each band of an open dataset, and for each cached block beyond its values.
enum { BAND_BYTES = 4096, BLOCK_OVERHEAD = 256 };

// Widens `*transfer` where hsicov lacks the type, as for float16.
bool type_from_gdal(GDALDataType *transfer, SampleType *type, const char *path, Error *error);
