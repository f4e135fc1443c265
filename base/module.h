// Loads a part of hsicov whose libraries are too slow to load at every start.
#pragma once

#include "base/error.h"

#include <limits.h>

// The cure for a build that lacks a library. pip would otherwise keep or reuse what it has built.
#define HOW_TO_GET(packages)                                                                                 \
    "install hsicov's wheel or conda package; or install " packages " and pkg-config (Debian's names) and "  \
    "build hsicov again, with --force-reinstall --no-cache-dir if by pip"

typedef struct {
    const char *title; // for messages
    const char *file;
    const char *symbol; // of a table whose first member is its version, a `const char *`
    const char *version;
    const char *if_missing; // what to do
    Status status;          // of a failure
} Module;

// Returns the table, which stays loaded. Any thread may call it, any number of times.
const void *module_load(const Module *module, Error *error);

// Finds a file that belongs to hsicov: beside the code in a build folder, or in the library folder once
// installed.
bool module_find_file(const char *name, char path[PATH_MAX]);
