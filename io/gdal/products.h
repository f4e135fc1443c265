// Lists what sets each sensor's products apart from plain netCDF, HDF5 and GeoTIFF.
#pragma once

#include <stdbool.h>

typedef enum {
    GRID_TRANSFORM,    // GDAL's six numbers, where the row names them; otherwise the array's coordinates
    GRID_MAP_INFO,     // the text of ENVI's `map info`
    GRID_HDF_EOS,      // StructMetadata's corners
    GRID_FIRST_CENTRE, // the easting and the northing of the first pixel's centre
} GridKind;

// Which of the bands that the XML lists are in the raster.
typedef enum { XML_ALL_BANDS, XML_FIRST_BANDS, XML_LAST_BANDS } XmlBands;

enum { PRODUCT_PATTERNS = 3 };

// A field that is 0 or NULL leaves the matter to the format's own conventions.
// In a netCDF or HDF5 product, a string is a place as array/item.h spells it. In a raster, it is an element
// of the XML.
typedef struct {
    const char *name;
    // Shell patterns for an array's full name, which starts with /, or else for a raster's file name. Of a
    // file's arrays, the one with the earliest pattern is the cube.
    const char *patterns[PRODUCT_PATTERNS];
    const char *required_array; // The row applies only to a file that has this array too.
    const char *partner;        // the array beside the cube that holds the rest of its bands
    int band_axis;              // from 1
    bool zero_spectrum_is_fill;

    struct {
        // The XML file is named as the raster, with `ending` from `replaces` on.
        const char *replaces, *ending;
        const char *band; // the element of each band
        XmlBands bands;
    } xml;

    const char *wavelengths, *fwhm;
    const char *bad_windows[2]; // each holds the first and the last wavelength of some bad bands
    const char *fill;

    const char *gain, *offset;        // stored x gain + offset
    const char *divisor, *subtrahend; // stored / divisor - subtrahend
    const char *at_zero, *at_65535;   // the scaled values of a stored 0 and a stored 65535
    double uint16_divisor;            // the scale of uint16 values, where only the maker's manual gives it

    struct {
        GridKind kind;
        const char *places[2];
        const char *crs; // WKT, or an EPSG code
        double pixel_size;
    } grid;
    const char *glt_samples, *glt_lines; // full names

    // This says how a sensor in space saw the scene. An angle is in degrees, and in XML it is the element's
    // child `center`.
    struct {
        double pixel_size;
        const char *time; // in ISO 8601
        const char *sun_zenith, *sun_elevation, *view_zenith;
        const char *sun_zeniths, *view_zeniths, *longitudes, *latitudes; // full names
    } viewing;
} Product;

// Returns the next row after `previous` that has a pattern for `name`, or NULL. A `previous` of NULL starts
// at the first row. `rank` is set to the pattern's position.
const Product *product_match(const Product *previous, const char *name, int *rank);

// Tells whether the array of this full name, a cube or a mask, has its across-track axis before its
// along-track one.
bool product_has_detector_first(const char *name);
