// Keeps outputs off the inputs and off each other, whatever links or spellings lead there. Its refusals are
// STATUS_OPTIONS. Start from `OverwriteCheck check = {0}`.
#pragma once

#include "base/arena.h"

// The files that a run reads. Start from `ReadFiles files = {0}`.
typedef struct {
    Arena arena;
    void *by_inode;
    bool complete;
} ReadFiles;

typedef struct {
    Arena arena;
    void *by_path, *by_inode; // search trees of the outputs
    // This may turn the order round, so that it is the claim that fails. Until it is complete, each file that
    // is checked is added to it.
    ReadFiles *read;
} OverwriteCheck;

// Claims an output, and its header if its format has one. `owner` names the input that it is for.
bool overwrite_claim(OverwriteCheck *check, const char *path, const char *owner, Error *error);

// Once all outputs are claimed; from any thread. `path` may be NULL.
bool overwrite_check_file(const OverwriteCheck *check, const char *path, Error *error);
// The same for all the files of a cube that is not open yet.
bool overwrite_check_cube(const OverwriteCheck *check, const char *path, Error *error);

void overwrite_close(OverwriteCheck *check);
void read_files_close(ReadFiles *files);
