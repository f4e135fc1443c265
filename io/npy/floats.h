// Converts numpy's float16 and long double, for which hsicov has no sample type.
#pragma once

#include "io/common/file.h"
#include "io/npy/header.h"

enum { FLOATS_BUFFER_BYTES = 64 * 1024 };

// Serves the array's values as if they were stored from byte 0 on, in the header's `type` and the machine's
// byte order. `header` outlives the result.
Bytes *floats_open(const char *path, const NpyHeader *header, Error *error);
