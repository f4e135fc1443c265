// GDAL describes a raster and never sees its pixels, which raster.c writes straight to their places. So they
// pass through no cache, and several threads can write at once.
#pragma once

#include "io/write/raster.h"
#include "io/write/staged.h"

// In both, the layout's georeference is that of the raster itself, and GDAL's errors are caught by the
// caller.

// `path` is for messages.
bool raster_put_envi_header(FILE *header, const char *path, const RasterLayout *layout, Error *error);

// Makes a GeoTIFF with room for its pixels, in which each band is one unbroken run from band_starts[band].
bool raster_lay_out_tiff(const Staged *staged, const char *path, const RasterLayout *layout,
                         int64_t *band_starts, Error *error);
