// A sink that writes the same scores to several rasters and pictures, with the georeferencing of their
// source, or on the map of a geometry look-up table.
#pragma once

#include "core/settings.h"
#include "io/common/watch.h"
#include "io/map/ortho.h"
#include "io/picture/pictures.h"
#include "io/raster/raster.h"

typedef struct {
    Sink sink;
    Paths paths;
    const Source *source;
    const Settings *settings;
    const Log *log;
    Writing writing;
    Pictures pictures;        // set its request before raster_files_open
    bool table_has_other_use; // The run needs the look-up table even if it writes no raster.
    Arena arena;
    Glt glt;
    FileWatch table_watch;
    TempCube *unmapped; // the scores, until they go through the table
    Raster **rasters;   // once the sink has begun
} RasterFiles;

RasterFiles raster_files(Paths paths, const Source *source, const Settings *settings, const Log *log);
// Opens the look-up table, if the settings ask for one. Call it before the sink is used.
bool raster_files_open(RasterFiles *files, Error *error);
// Whether the scores have anywhere to go.
bool raster_files_wanted(const RasterFiles *files);
// Adds the run's record to the rasters, and gives the files their names. The sink must be finished.
bool raster_files_publish(const RasterFiles *files, Error *error);
void raster_files_close(RasterFiles *files);
