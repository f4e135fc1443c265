// Settings from a .cfg file.
#pragma once

#include "config/options.h"

// Applies all of the file, or on an error none of it.
bool options_read_config(Options *options, const char *path, Error *error);
