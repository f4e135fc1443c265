// Opens a cube of any supported format. Safe to call from several threads, and leaves GDAL's global settings
// as they are.
#pragma once

#include "io/common/file_source.h"

// Checks the layout against the file's size and the limits, and reads no pixels. Close with source->close.
Source *source_open(const char *path, const SourceHints *hints, Error *error);

// Finds what {name} would be for `path`, and the files that it would be read from, without parsing anything.
// It makes a best guess for a path that source_open will refuse, and fails only when out of memory.
typedef struct {
    const char *name;
    const char *const *files;
    int64_t file_count;
} SourceNames;
bool source_names(const char *path, SourceNames *names, Arena *arena, Error *error);

// This is apart from source_open, as looking up a coordinate system is slow and a covariance does not need
// it.
bool source_georeference(const Source *source, Georeference *georeference, Arena *arena, Error *error);

// Hashes the data file's size and a few pieces spread over it, so a copy on another machine gives the same.
bool source_fingerprint(const Source *source, uint64_t *fingerprint, Error *error);
