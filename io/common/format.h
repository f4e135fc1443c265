// The formats of outputs, which their paths' extensions name.
#pragma once

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_ENVI, // .bin, .img, .dat; has the header PATH.hdr
    FORMAT_NPY,
    FORMAT_CSV,
    FORMAT_JSON, // also "-"
    FORMAT_HTML,
    FORMAT_PNG,
    FORMAT_SUMS, // .hcs
    FORMAT_TIFF, // .tif, .tiff
    FORMAT_COUNT,
} Format;

Format format_of(const char *path); // in any letter case

// Returns the endings of the files in which GDAL keeps more about a raster of this format. The list ends in
// NULL.
const char *const *format_sidecars(Format format);
