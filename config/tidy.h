// Makes the text of a .cfg file safe for libconfig 1.5, whose scanner wraps large integers, drops what
// follows an unclosed quote or comment, leaks a string at a syntax error, and exits on an @include that it
// cannot read. So the values are lifted out as they were typed, and libconfig parses what is left.
#pragma once

#include "config/options.h"

// Starts the key that stands for an @include.
#define INCLUDE_MARK '*'

typedef struct {
    char *text;   // line for line; each value is replaced by its place in `values`
    Paths values; // with quotes and escapes undone
} Tidy;

// `source` is from text_read_file. Errors name `path` and the line.
bool tidy_config(const char *source, const char *path, Tidy *tidy, Arena *arena, Error *error);
