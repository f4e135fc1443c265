// The table of options and commands, for the files of this folder.
#pragma once

#include "config/options.h"

// What a field of Options holds, and so how its text is read and written.
typedef enum {
    KIND_SWITCH,      // bool
    KIND_TOGGLE,      // Toggle: a switch that may also be auto
    KIND_WORD,        // an enum: the place in `words`
    KIND_INTEGER,     // int64_t, from `low` to `high`
    KIND_REAL,        // double, from `low` to `high`
    KIND_SIZE,        // int64_t
    KIND_TEXT,        // const char *
    KIND_PATH,        // const char *
    KIND_PATHS,       // Paths
    KIND_CONFIG,      // const char *; setting it reads the file
    KIND_RANGE,       // Range
    KIND_BANDS,       // BandChoice
    KIND_WAVELENGTHS, // WavelengthChoice
    KIND_DEVICE,      // DeviceChoice
    KIND_NODATA,      // NodataChoice
    KIND_BOUND,       // Bound
    KIND_WINDOWS,     // LocalWindows
    KIND_SHARD,       // Shard
} Kind;

typedef struct {
    const char *name;    // the flag without its dashes
    size_t offset, size; // of its field in Options
    Kind kind;
    unsigned commands; // a bit for each Command that takes it
    const char *value; // how help shows the value; NULL for a switch or a word
    const char *help;
    const char *initial; // the default, as it would be typed, or NULL
    const char *const *words;
    double low, high;
    bool takes_auto;     // a real may be "auto", which is stored as -1
    const char *heading; // on the first row of each section
    char letter;         // the short flag, or 0
    bool replaces;       // a list that only a repeated flag adds to
    bool flag_only;      // not a .cfg key
    bool of_run;         // no column of a table of jobs; beside a heading, that holds for all the section
    bool tuning;         // few runs need it, so only --help all shows it
} Option;

typedef struct {
    const char *name; // "" for the covariance, which needs no command's name
    const char *arguments;
    const char *summary;
} Usage;

enum { COMMAND_COUNT = COMMAND_PLUME + 1, NAME_BYTES = 64 };

extern const Option option_table[]; // ends in a row with no name
extern const Usage usages[COMMAND_COUNT];
extern const char *const toggle_names[]; // for each Toggle, then NULL
extern const char *const device_names[]; // for each kind of DeviceChoice, then NULL

static inline ptrdiff_t option_row(const Option *option)
{
    return option - option_table;
}

static inline bool option_is_switch(const Option *option)
{
    return option->kind == KIND_SWITCH || option->kind == KIND_TOGGLE;
}

static inline bool option_applies(const Option *option, Command command)
{
    return option->commands >> command & 1;
}

static inline void *option_field(Options *options, const Option *option)
{
    return (char *)options + option->offset;
}

static inline const void *option_value(const Options *options, const Option *option)
{
    return (const char *)options + option->offset;
}

// "FILE:LINE" if a .cfg file set it, else NULL.
static inline const char *option_origin(const Options *options, const Option *option)
{
    return options->origins[option_row(option)];
}
