// A source, and what the settings choose from it: its bands, window, ignore value, masks and groups.
#pragma once

#include "engine/context.h"
#include "engine/input/layers.h"

typedef struct {
    Arena arena;
    Source *source;
    InputLayers layers;
    Selection selection;
    bool heeds_bad_bands; // the file's bad band list applies, as the user has not named the bands
    FileWatch watch;      // of every file that its pixels depend on
    SumsHeader header;    // the header that its sums will have
} Input;

// These log nothing and leave the context as it is, so any thread may call them. Close after a failure too.
bool input_open(Input *input, const Context *context, const char *path, Error *error);
bool input_adopt(Input *input, const Context *context, Source *source, Error *error); // takes over the source
void input_close(Input *input);

// These take over a source of one band and of the cube's size, and fail if it is NULL. The classes are for an
// input with no groups yet: `ids` rise and outlive it, and pixels with other labels are not used.
bool input_add_mask(Input *input, LayerRole role, Source *mask, Error *error);
bool input_add_classes(Input *input, Source *labels, const int64_t *ids, int64_t count, Error *error);

// Makes the run fail if one of these files changes. Paths that are NULL are skipped.
bool input_watch(Input *input, Paths files, Error *error);

// Replaces the choice of bands. `bands` must rise, and lie within the cube.
bool input_use_bands(Input *input, const int64_t *bands, int64_t count, Error *error);

// Replaces the groups with those of so many columns.
bool input_use_columns(Input *input, int64_t width, Error *error);
// Drops the bands that `other` lacks. Changes nothing if it is of another sensor, or none would be left.
bool input_keep_bands_of(Input *input, const SumsHeader *other, Error *error);
// Gives a later cube of a pool the noise, scaling and bands that were settled for the first.
bool input_follow(Input *input, const SumsHeader *first, const Settings *settings, Error *error);

// Turns scaling on, as --scaled does. Fails if the file's gains, offsets or scale factor cannot be read.
bool input_use_scaling(Input *input, Error *error);

// Fails if the bad band list applies but cannot be read, as a model would then take bad bands for good.
bool input_check_bad_band_list(const Input *input, Error *error);

// Logs the warnings and notices about the input's files.
void input_announce(const Input *input, const Context *context);
