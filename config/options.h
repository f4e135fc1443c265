// The settings of a run. One table (table.c) defines each for flags, .cfg files, help and the C API.
#pragma once

#include "core/arena.h"
#include "core/projection.h"
#include "core/result.h"

#include <stdio.h>

typedef enum {
    COMMAND_COVARIANCE,
    COMMAND_INFO,
    COMMAND_DEVICES,
    COMMAND_MERGE,
    COMMAND_PCA,
    COMMAND_MNF,
    COMMAND_DETECT,
} Command;

typedef struct {
    const char **items;
    int64_t count;
} Paths;

// As typed: from 1, with both ends included. {0, 0} is everything.
typedef struct {
    int64_t first, last;
} Range;

typedef struct {
    bool good; // the header's bad band list
    const Range *ranges;
    int64_t count; // 0 for all
} BandChoice;

typedef struct {
    double low, high;
} Interval;

typedef struct {
    const Interval *intervals; // in nm
    int64_t count;             // 0 for all
} WavelengthChoice;

enum { MAX_GPUS = 16, MAX_THREADS = 1024, MAX_OPTIONS = 64 };

typedef struct {
    enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU, DEVICE_ALL_GPUS } kind;
    int gpus[MAX_GPUS]; // may repeat
    int gpu_count;      // 0 for plain "gpu"
} DeviceChoice;

typedef struct {
    enum { NODATA_FROM_HEADER, NODATA_NONE, NODATA_VALUE } kind;
    long double value;
} NodataChoice;

typedef struct {
    int64_t index, count; // index from 1; count 0 for no sharding
} Shard;

typedef enum { PRECISION_DOUBLE, PRECISION_SINGLE } Precision;
typedef enum { ROUTE_CHOICE_AUTO, ROUTE_CHOICE_INT8, ROUTE_CHOICE_FP64 } RouteChoice;
typedef enum { KERNEL_AUTO, KERNEL_PLAIN, KERNEL_AVX2, KERNEL_AVX512, KERNEL_AMX } KernelChoice;
extern const char *const kernel_names[]; // for each KernelChoice, then NULL

// Unless it says otherwise, a field that is 0 or NULL was not given.
typedef struct {
    Arena arena;
    uint64_t given;                   // a bit for each row of the table
    const char *origins[MAX_OPTIONS]; // "FILE:LINE" for each row that a .cfg file set

    Paths inputs, outputs;
    const char *config; // the .cfg file that was read
    const char *list;

    DeviceChoice device;
    int64_t memory, gpu_memory; // bytes
    int64_t threads;
    Precision precision;
    double max_launch_ms;    // default 50
    RouteChoice gpu_route;   // --gpu-route auto|int8|fp64
    KernelChoice cpu_kernel; // --cpu-kernel auto|plain|avx2|avx512|amx

    int64_t ddof; // default 1
    BandChoice bands;
    WavelengthChoice wavelengths;
    Range lines, samples;
    NodataChoice nodata;
    const char *mask, *exclude; // these and `classes` may hold {name}
    bool scaled;
    const char *variable;
    int64_t band_axis; // 1 to 3

    bool pool, skip_existing, partial;
    const char *checkpoint;
    double checkpoint_seconds; // default 30; 0 saves as often as it can
    Shard shard;

    const char *classes;
    int64_t columns;
    Noise noise;
    MatrixKind matrix;
    double shrinkage;

    int64_t components; // -k, --components
    Method method;      // default rx
    const char *target, *stats, *noise_stats;

    bool quiet, verbose;
    bool help, version, print_config; // flags only
} Options;

void options_init(Options *options);
void options_free(Options *options);

// All errors here are STATUS_OPTIONS, and leave the option as it was.

// `name` is a .cfg key or a flag without its dashes. `input` and `output` add to their list; `config` reads a
// file. A switch takes "true" or "false".
bool options_set(Options *options, const char *name, const char *value, Error *error);

// Reads a command line, without the program's name: the command, then any -c file, then the flags over it.
bool options_parse(Options *options, Command *command, int count, const char *const *words, Error *error);

// Whether a flag, a .cfg file or options_set has set it.
bool options_given(const Options *options, const char *name);

// Adds the inputs that `list` names, if it is set. A second call adds nothing.
bool options_read_list(Options *options, Error *error);

// Refuses options that the command has no use for, or that contradict each other. It does not look at files,
// nor at how many inputs and outputs there are.
bool options_check(const Options *options, Command command, Error *error);

// Text for the caller to show.
void options_write_help(Command command, FILE *stream);
bool options_write_config(const Options *options, FILE *stream, Error *error); // reads back the same
