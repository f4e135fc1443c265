// Reads the small text files that people write, and resolves the paths in them.
#pragma once

#include "base/arena.h"

#include <stdio.h>

// Returns the text with no byte-order mark, and with every line, the last too, ending in \n alone. Opens
// `path`, unless a stream is `given`.
char *text_read_file(const char *path, FILE *given, Arena *arena, Error *error);

// A path is not relative if it is "-" or a URL, or starts at the root as GDAL's /vsi paths do too.
bool path_is_relative(const char *path);
// Resolves a `path` that is written in `file` against that file's folder.
const char *path_beside(const char *file, const char *path, Arena *arena, Error *error);
