// A cube that lies in the caller's memory.
#pragma once

#include "core/cube.h"

// `values` are dense, in the machine's byte order, and must outlive the source. Of `shape`, only the size,
// type and interleave are used.
Source *memory_source_open(const void *values, const Cube *shape, Error *error);
