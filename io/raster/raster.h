// Writes a float32 raster or a map of classes, ENVI or GeoTIFF by its extension, window by window in bounded
// memory.
#pragma once

#include "base/provenance.h"
#include "core/sink.h"

typedef struct Raster Raster;

// Finds an unwritable path. As with Output, nothing is visible before raster_publish.
Raster *raster_open(const char *path, const RasterLayout *layout, Error *error);
// `window` is in the input's coordinates, and `values` are in BSQ order, NaN where there is none. Windows
// come in any order, from several threads at once, and cover the raster; one may be written again.
bool raster_write(Raster *raster, Window window, const float *values, Error *error);
bool raster_write_band(Raster *raster, int64_t band, Window window, const float *values, Error *error);
// Notes in the raster how it was made, once all its pixels are written.
bool raster_add_record(Raster *raster, const RunRecord *record, Error *error);
bool raster_finish(Raster *raster, Toggle sync, Error *error); // see staged_finish
bool raster_publish(Raster *raster, Error *error);
void raster_close(Raster *raster); // takes NULL
