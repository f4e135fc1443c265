// libmatio reads a short file as zeros, and stops before a compressed variable's checksum.
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { NO_VARIABLE = -1 };

// Checks that all of the file's elements lie inside it, and the checksum of one. Each variable is an element,
// and `variable` counts them from 0.
bool mat5_check(const char *path, int64_t variable, Error *error);
