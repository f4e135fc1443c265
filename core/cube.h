// What a cube is, and the table that a reader of some file format fills in.
// In code, bands, lines and samples count from 0; in messages and files, from 1.
#pragma once

#include "base/error.h"
#include "base/numbers.h"
#include "core/georeference.h"
#include "core/legend.h"
#include "core/nodata.h"

#define MAX_BANDS 16384
#define MAX_GROUPS (1 << 20)          // classes, or groups of columns
#define MAX_SIDE INT32_MAX            // lines, or samples
#define MAX_PIXELS (INT64_C(1) << 46) // keeps n * Sxy within 128 bits

typedef enum {
    TYPE_UINT8,
    TYPE_INT8,
    TYPE_UINT16,
    TYPE_INT16,
    TYPE_UINT32,
    TYPE_INT32,
    TYPE_FLOAT32,
    TYPE_UINT64,
    TYPE_INT64,
    TYPE_FLOAT64,
} SampleType;

PORTABLE int64_t type_bytes(SampleType type)
{
    if (type <= TYPE_INT16)
        return type <= TYPE_INT8 ? 1 : 2;
    return type <= TYPE_FLOAT32 ? 4 : 8;
}

PORTABLE bool type_is_float(SampleType type)
{
    return type == TYPE_FLOAT32 || type == TYPE_FLOAT64;
}

PORTABLE bool type_is_signed_integer(SampleType type)
{
    return type == TYPE_INT8 || type == TYPE_INT16 || type == TYPE_INT32 || type == TYPE_INT64;
}

const char *type_name(SampleType type); // "int16"

typedef enum { INTERLEAVE_BSQ, INTERLEAVE_BIL, INTERLEAVE_BIP } Interleave;

const char *interleave_name(Interleave interleave); // "BIL"

typedef struct {
    int64_t line, lines, sample, samples;
} Window;

Window window_intersection(Window a, Window b);
Window window_union(Window a, Window b); // the smallest window that holds both
// Cuts a window into an upper and a lower half, or else a left and a right one.
void window_halve(Window whole, bool by_lines, Window halves[2]);

static inline bool window_holds(Window window, int64_t line, int64_t sample)
{
    return line >= window.line && line < window.line + window.lines && sample >= window.sample &&
           sample < window.sample + window.samples;
}

// Distances in values, not bytes.
typedef struct {
    int64_t line, sample, band;
} Strides;

// Returns the strides of a window that is stored with no gaps.
Strides dense_strides(Interleave interleave, Window window, int64_t bands);

#define MOST_ZENITH 85 // degrees; nearer the horizon, the air is not a flat layer

// How a product from space was seen. A field that is 0 or NULL is not known.
typedef struct {
    bool has_sun;
    double sun_zenith, view_zenith; // in degrees
    double time;                    // in seconds since 1970
    double pixel_size;              // in metres
    // The full names of arrays that have a value for each pixel.
    const char *sun_zeniths, *view_zeniths, *longitudes, *latitudes;
} Viewing;

typedef struct {
    const char *path;         // as the user named it
    const char *name;         // what {name} stands for
    const char *const *files; // every file that is read, the one with the pixels first
    int64_t file_count;
    const char *format;   // "ENVI", "ENVI (gzip)", or GDAL's name of the driver
    const char *variable; // the array that is read from a netCDF or HDF5 file, or NULL
    const char *product;  // such as "EMIT L2A", or NULL
    // The full names of the arrays of the product's own geometry look-up table, or NULL.
    struct {
        const char *samples, *lines;
    } glt;
    Viewing viewing;

    int64_t lines, samples, bands;
    bool turned; // the file has the detector along its lines, so lines and samples are exchanged
    SampleType type;
    Interleave interleave; // in which reads deliver their values

    Nodata nodata;
    const char *nodata_notice; // a whole message for runs that go by what the file declares, or NULL
    // A value that the file does not declare, but that is fill if it turns up. `reason` is NULL if there is
    // none.
    struct {
        double value;
        const char *reason; // completes a message: "..., which REASON"
    } likely_fill;

    const double *wavelengths; // in nm, or NULL
    const double *fwhm;        // the bands' widths in nm, or NULL
    const bool *good;          // the bad band list, or NULL
    const double *gains;       // or NULL for all 1
    const double *offsets;     // or NULL for all 0
    double scale_factor;       // 1 for none
    ClassNames class_names;    // of a layer whose labels stand for names
    const bool *drawn_classes; // for each label up to MAX_MAP_LABEL, whether a vector file has it; or NULL

    // Why a piece of metadata is unusable (it is then absent above), or NULL. Each is a whole message, and
    // fails only a run that needs that piece.
    struct {
        const char *nodata, *wavelengths, *good, *scaling;
        const char *band_scales; // set with `scaling` if the bands may differ in scale
    } unusable;
    // A band that may be an alpha channel. `doubt` is a whole message that says why, or NULL. Naming the
    // bands settles it.
    struct {
        int64_t band; // among the cube's, or -1 if it is not one of them
        const char *doubt;
    } alpha;
    const char *const *warnings; // whole messages, such as one about trailing bytes
    int64_t warning_count;

    // Windows on this grid decode each compressed chunk once. 1 by 1 for raw files.
    int64_t chunk_lines, chunk_samples;
    bool spills; // a chunk that windows cut is kept in a temporary file, and so is still decoded once
    // The file is a stream, such as gzip. It takes one reader, and going back to earlier lines is slow.
    bool sequential;
    const Georeference *place; // of pixels in memory, or NULL
    const void *in_memory; // all its values, if they lie in memory just as a read would give them; or NULL
    const struct CardArray *on_card; // if its values lie on a GPU; it then has no readers
    // An open reader takes at most `reader_bytes`, plus `window_copies` times the size of its window in all
    // of the cube's bands.
    int64_t reader_bytes, window_copies;
} Cube;

// A scaled value is (stored x gain + offset) / factor.
typedef struct {
    double gain, offset, factor;
} BandScaling;

#define NO_SCALING ((BandScaling){1, 0, 1})

BandScaling cube_scaling(const Cube *cube, int64_t band);
bool cube_has_scaling(const Cube *cube);
void cube_warn(const Cube *cube, const Log *log); // passes on its warnings
// Fails with the cube's doubt about its alpha band, unless these bands do not depend on the answer.
bool cube_check_alpha(const Cube *cube, const int64_t *bands, int64_t band_count, Error *error);

typedef struct Source Source;

// A reader belongs to one thread at a time. Readers of one source may be opened and used concurrently.
typedef struct Reader {
    // Fills `values` with the window, in the reader's bands: dense, in the cube's interleave and type, in the
    // machine's byte order. A short or damaged file is an error, never zeros.
    bool (*read)(struct Reader *reader, Window window, void *values, Error *error);
    void (*close)(struct Reader *reader);
    // Starts the disk on a window that will be read soon, by any reader. May be NULL.
    void (*expect)(struct Reader *reader, Window window);
} Reader;

struct Source {
    Cube cube;
    // `bands` rises strictly, and outlives the reader.
    Reader *(*open_reader)(const Source *source, const int64_t *bands, int64_t band_count, Error *error);
    void (*close)(Source *source);
};
