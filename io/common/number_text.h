// Reads the numbers in a file's metadata, in C's notation whatever the host program's locale is.
#pragma once

#include "base/arena.h"

// Sets `*end` to the first character after the number, or to `text` if there is none.
long double number_parse(const char *text, const char **end);
// Returns false unless `text`, which may be NULL, is exactly one number.
bool number_parse_all(const char *text, long double *value);
// Reads a list such as "1 2" or "{1, 2}". Returns NULL for any other text, and when out of memory.
long double *numbers_parse(const char *text, int64_t *count, Arena *arena, Error *error);
