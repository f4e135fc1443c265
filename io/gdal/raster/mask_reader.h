// Reads a raster's alpha bands and GDAL's masks as the one mask that Nodata describes.
#pragma once

#include "io/gdal/calls.h"

typedef struct {
    Source source; // only its open_reader is set
    Source *whole; // with the alpha bands
    Drivers drivers;
    const int *numbers; // of the other bands, from 1
    int64_t *alphas;    // from 0
    int64_t alpha_count;
    bool gdal_masks;
} RasterMask;

// Alpha bands and nodata values are applied without GDAL, and do not count here. Call it inside a trap.
bool has_gdal_mask(GDALRasterBandH band);

// `source` is that of a RasterMask.
Reader *raster_mask_open(const Source *source, const int64_t *bands, int64_t band_count, Error *error);
