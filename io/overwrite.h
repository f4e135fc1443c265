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
    // A table of jobs lists its inputs here first, and each claim is then checked against them. Until the
    // list is complete, a file that is checked is only added to it. Otherwise this is NULL.
    ReadFiles *read;
} OverwriteCheck;

// Claims an output, and its header if its format has one. `owner` names the input that it is for.
bool overwrite_claim(OverwriteCheck *check, const char *path, const char *owner, Error *error);

// Fails if the file is one of the outputs. Any thread may call it once they are all claimed. `path` may be
// NULL.
bool overwrite_check_file(const OverwriteCheck *check, const char *path, Error *error);
// Does the same for all the files of a cube that is not open yet.
bool overwrite_check_cube(const OverwriteCheck *check, const char *path, Error *error);

void overwrite_close(OverwriteCheck *check);
void read_files_close(ReadFiles *files);
