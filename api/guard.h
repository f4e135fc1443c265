// Keeps outputs off the inputs and off each other, whatever links or spellings lead there. Its refusals are
// STATUS_OPTIONS. Start from `Guard guard = {0}`.
#pragma once

#include "config/options.h"

typedef struct {
    Arena arena;
    void *by_path, *by_inode; // search trees of the outputs
} Guard;

// Claims an output, and its header if its format has one. `owner` names the input that it is for.
bool guard_claim(Guard *guard, const char *path, const char *owner, Error *error);

// Once all outputs are claimed; from any thread. `path` may be NULL.
bool guard_check_file(const Guard *guard, const char *path, Error *error);
// The same for all the files of a cube that is not open yet.
bool guard_check_cube(const Guard *guard, const char *path, Error *error);

// Whether some of the outputs are files, and all of those are there, with their headers.
bool outputs_exist(const Paths *outputs);

bool output_check_writable(const char *path, Error *error);

void guard_close(Guard *guard);
