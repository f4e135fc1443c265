// The settings of a run. One table (table.c) defines each for flags, .cfg files, help and the C API.
#pragma once

#include "base/provenance.h"
#include "core/settings.h"

#include <stdio.h>

typedef enum {
    COMMAND_COVARIANCE,
    COMMAND_INFO,
    COMMAND_DEVICES,
    COMMAND_MERGE,
    COMMAND_PCA,
    COMMAND_MNF,
    COMMAND_DETECT,
    COMMAND_CLASSIFY,
    COMMAND_PLUME,
} Command;

// Returns the model that pca, mnf, detect or classify fits under these settings.
static inline const ModelKind *command_model(Command command, const Settings *settings)
{
    if (command == COMMAND_CLASSIFY)
        return &model_kinds[model_classifies(&model_kinds[settings->method]) ? settings->method
                                                                             : MODEL_GAUSSIAN];
    if (command == COMMAND_DETECT)
        return &model_kinds[settings->window.outer ? MODEL_LOCAL_RX : settings->method];
    return &model_kinds[command == COMMAND_PCA ? MODEL_PCA : MODEL_MNF];
}

enum { MAX_OPTIONS = 128 };

// Unless it says otherwise, a field that is 0 or NULL was not given.
typedef struct {
    Arena arena;
    bool given[MAX_OPTIONS];          // for each row of the table
    const char *origins[MAX_OPTIONS]; // "FILE:LINE" for each row that a .cfg file set

    Settings settings; // for the engine; the rest is for its clients

    Paths inputs, outputs;
    const char *preview;
    const char *config; // the .cfg file that was read
    const char *list;

    Writing writing;
    bool pool, skip_existing;
    const char *checkpoint;
    double checkpoint_seconds; // default 30; 0 saves as often as it can

    bool quiet, verbose;
    bool help, version, print_config; // flags only
    bool help_all;                    // the tuning flags too
} Options;

void options_init(Options *options);
void options_free(Options *options);

// All errors here are STATUS_OPTIONS, and leave the option as it was.

// `name` is a .cfg key or a flag without its dashes. `input` and `output` add to their list; `config` reads a
// file. A switch takes "true" or "false".
bool options_set(Options *options, const char *name, const char *value, Error *error);

// Does as options_set, but also refuses an option that the library has no use for, or a file that sets one.
// Whether a command that scores pixels has a use for it is left to options_check.
bool options_set_for_library(Options *options, Command command, const char *name, const char *value,
                             Error *error);
// Puts the option back to its default, as not given.
bool options_unset(Options *options, const char *name, Error *error);

// Applies all of a .cfg file, or on an error none of it.
bool options_read_config(Options *options, const char *path, Error *error);

// Reads a command line, without the program's name: the command, then any -c file, then the flags over it.
bool options_parse(Options *options, Command *command, int count, const char *const *words, Error *error);

// Where the defaults of a command differ from the others', puts them into the options that were not given.
void options_fill_defaults(Options *options, Command command);

// Whether a flag, a .cfg file or options_set has set it.
bool options_given(const Options *options, const char *name);

// Refuses options that the command has no use for, or that contradict each other. It does not look at files,
// nor at how many inputs and outputs there are.
bool options_check(const Options *options, Command command, Error *error);
// Refuses only the options that the command has no use for. It serves where a table of jobs has yet to
// complete them.
bool options_check_use(const Options *options, Command command, Error *error);

// Lists the settings that bear on a result and differ from the command's defaults.
bool options_record(const Options *options, Command command, RunRecord *record, Arena *arena, Error *error);

// These write text for the caller to show.
void options_write_help(Command command, bool all, FILE *stream);
bool options_write_config(const Options *options, FILE *stream, Error *error); // reads back the same
