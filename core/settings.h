// What the engine is asked to do, whether that came from flags, a .cfg file or the library.
#pragma once

#include "base/paths.h"
#include "core/model_kinds.h"
#include "core/nodata.h"

#include <stdbool.h>
#include <stdint.h>

// A switch that hsicov sets by itself, unless the user does.
typedef enum { TOGGLE_AUTO, TOGGLE_OFF, TOGGLE_ON } Toggle;

// A range as the user types it, which counts from 1 and includes both ends. {0, 0} is everything.
typedef struct {
    int64_t first, last;
} Range;

typedef struct {
    bool good; // only those that the file does not mark bad
    bool all;
    const Range *ranges;
    int64_t count; // 0 for no list
} BandChoice;

// A band that the user has asked for is data, whatever its file says of it.
static inline bool bands_are_named(const BandChoice *bands)
{
    return bands->all || bands->count;
}

typedef struct {
    double low, high;
} Interval;

typedef struct {
    const Interval *intervals; // in nm
    int64_t count;             // 0 for all
    bool of_methane;           // the user chose none, and these are plume's default
} WavelengthChoice;

enum { MAX_GPUS = 16, MAX_THREADS = 1024 };

typedef struct {
    enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU, DEVICE_ALL_GPUS } kind;
    int gpus[MAX_GPUS]; // may repeat
    int gpu_count;      // 0 for plain "gpu"
} DeviceChoice;

// Whether the CPU may not stand in.
static inline bool device_must_be_gpu(const DeviceChoice *device)
{
    return device->kind == DEVICE_GPU || device->kind == DEVICE_ALL_GPUS;
}

typedef struct {
    int64_t index, count; // index from 1; count 0 for no sharding
} Shard;

// The odd sizes of two square windows around a pixel. What lies between them is its background.
typedef struct {
    int64_t inner, outer;
} LocalWindows;

enum { MAX_LOCAL_WINDOW = 255 };

typedef enum { LOCAL_COVARIANCE, LOCAL_MEAN } LocalStatistic;
typedef enum { READER_AUTO, READER_GDAL } ReaderChoice;
typedef enum { PRECISION_DOUBLE, PRECISION_SINGLE } Precision;
typedef enum { ROUTE_CHOICE_AUTO, ROUTE_CHOICE_INT8, ROUTE_CHOICE_FP64 } RouteChoice;
typedef enum { KERNEL_AUTO, KERNEL_PLAIN, KERNEL_AVX2, KERNEL_AVX512, KERNEL_AMX, KERNEL_BLAS } KernelChoice;
// Regression needs only the plain sums, so no header or task has that value.
typedef enum {
    NOISE_NONE,
    NOISE_LOWER_RIGHT,
    NOISE_LOWER_LEFT,
    NOISE_RIGHT,
    NOISE_LOWER,
    NOISE_REGRESSION
} Noise;
typedef enum { MATRIX_COVARIANCE, MATRIX_CORRELATION, MATRIX_INVERSE } MatrixKind;

typedef enum { GAS_SPARSE, GAS_CLASSIC, GAS_LOGNORMAL, GAS_SURVEY } GasFilterKind;

typedef enum { UNITS_AUTO, UNITS_STORED, UNITS_SCALED } TargetUnits;

// As they are spelt in options and outputs. Each list is in the order of its enum, and ends in NULL.
extern const char *const kernel_names[];
extern const char *const noise_names[];
extern const char *const matrix_names[];
extern const char *const filter_names[];
extern const char *const grouping_names[];

// How outputs treat the files that they replace.
typedef struct {
    Toggle sync; // see staged_finish
    bool overwrite;
} Writing;

#define SHRINKAGE_AUTO (-1.0) // for plume only

// Unless it says otherwise, a field that is 0 or NULL was not given.
typedef struct {
    // Devices and budgets.
    DeviceChoice device;
    int64_t memory, gpu_memory; // bytes
    int64_t threads;
    double max_launch_ms; // default 50
    RouteChoice gpu_route;
    KernelChoice cpu_kernel;

    // What is taken from each cube.
    const char *variable;
    int64_t band_axis; // 1 to 3
    ReaderChoice reader;
    BandChoice bands;
    WavelengthChoice wavelengths;
    Range lines, samples;
    NodataChoice nodata;
    NodataBands nodata_bands;
    Bound valid_min, valid_max;
    const char *mask, *classes; // these four may hold {name}
    Paths exclude, stats_exclude;
    bool no_align;
    int64_t columns;
    bool columns_by_default; // the user chose none, so plume may widen its groups
    Shard shard;
    bool partial; // saved sums may lack some shards

    // Sums, and the estimates made from them.
    Precision precision;
    Noise noise;
    Toggle scaled;
    int64_t ddof; // default 1
    MatrixKind matrix;
    double trim; // the share of the pixels that is left out
    double shrinkage;

    // Models.
    int64_t components;
    double variance; // the share of the variance that the components are to hold
    Bound snr;
    bool denoise, whiten;
    ModelId method;
    LocalWindows window;
    LocalStatistic local;
    Paths targets;
    bool best; // each pixel gets its best target, in place of a score for each
    const char *stats, *noise_stats;
    TargetUnits target_units;

    // Rasters.
    const char *glt; // may hold {name}
    bool ortho;

    // Gas plumes.
    const char *absorption, *noise_model;
    GasFilterKind filter;
    int64_t iterations; // default 30
    bool albedo;
    const char *geometry;           // may hold {name}
    double sun_zenith, view_zenith; // in degrees; each counts only if it is given
    bool has_sun_zenith, has_view_zenith;
    bool no_air_mass;
    double pixel_size, wind, molar_mass; // in m, m/s and g/mol
} Settings;

// The neighbour whose differences are summed, if any.
static inline Noise noise_neighbour(Noise noise)
{
    return noise == NOISE_REGRESSION ? NOISE_NONE : noise;
}

// Whether the band is in the lists of --bands and --wavelengths. The bad band list is not looked at.
bool settings_choose_band(const Settings *settings, int64_t band, double wavelength);

// Whether plume would write its list of plumes to a file of this name.
static inline bool names_plume_list(const char *path)
{
    return has_extension(path, ".csv") || has_extension(path, ".geojson") || has_extension(path, ".gpkg");
}
