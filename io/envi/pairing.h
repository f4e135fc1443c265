// Finds which header goes with which data file, from the files' names.
#pragma once

#include "base/arena.h"

typedef struct Pair {
    const char *header; // NULL where the path is not part of an ENVI pair
    const char *data;
    const char *name;  // what {name} stands for
    bool header_named; // The user named the header, and not the data file.
    bool doubtful;     // the names alone do not tie the two together, so the sizes must agree exactly
} Pair;

// Where it refuses, `pair` still holds a best guess, unless memory ran out.
bool pair_find(const char *path, Pair *pair, Arena *arena, Error *error);

typedef struct {
    const char *header; // or NULL
    bool has_raw_file;  // which the header may describe instead
} Sidecar;

// Finds the ENVI header beside a file of another format. Fails only when out of memory.
bool pair_find_sidecar(const char *path, Sidecar *sidecar, Arena *arena, Error *error);

// Who wrote the header of the raw file at `path`, if it has one.
typedef enum { AUTHOR_NONE, AUTHOR_HSICOV, AUTHOR_OTHER } PairAuthor;

PairAuthor pair_find_author(const char *path);
