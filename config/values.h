// Converts between an option's text and its field. values.c reads the text, and print.c writes it.
#pragma once

#include "config/table.h"

// Sets the field, or adds to it if it is a list of paths, and marks it as given at `origin` (NULL for a
// flag). The message of an error does not name the option.
bool option_assign(Options *options, const Option *option, const char *text, const char *origin,
                   Error *error);
// Relative paths are written as lying in `folder`.
void option_print(const Option *option, const void *value, const char *folder, FILE *stream);
