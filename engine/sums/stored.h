// Sums that come from .hcs files, in place of cubes.
#pragma once

#include "core/cut.h"
#include "engine/input/input.h"
#include "io/hcs/sums_file.h"

typedef struct {
    Sums sums; // of all the files together
    SumsFile *files;
    int64_t file_count;
    BandCut cut; // if only some of their bands are used
} StoredSums;

// Opens files that are to be joined, and cuts them to the bands that the settings choose. Close after a
// failure too.
bool stored_open_shards(StoredSums *stored, const Context *context, Paths paths, Error *error);

// How a file is to serve a model.
typedef struct {
    bool as_noise;
    bool noise_chosen; // the settings' direction of noise was given, and must be the file's
    bool to_classify;
    const SumsHeader *signal; // of the saved sums that this noise goes with, or NULL
} StoredUse;

// Opens --stats or --noise-stats, cut to the bands that are chosen. The input, which may be NULL, drops the
// bands that the file lacks, and watches it. Sums that are not of the input's sensor are refused.
bool stored_open_for(StoredSums *stored, const Context *context, const char *path, StoredUse use,
                     Input *input, Error *error);

// Fills the empty moments of the groups that the sums hold.
bool stored_read(StoredSums *stored, Error *error);
// Fails if a file has changed since it was opened.
bool stored_check_unchanged(const StoredSums *stored, Error *error);
// What open files take, before any moments are read.
int64_t stored_table_bytes(const StoredSums *stored);
void stored_close(StoredSums *stored);
