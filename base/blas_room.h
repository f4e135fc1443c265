// OpenBLAS maps a large buffer for each thread that calls it, and tries for ever where `ulimit -v` forbids
// that.
#pragma once

#include "base/error.h"

// Under such a limit, has it map the buffers now, or fails with STATUS_MEMORY. It keeps them for later calls.
bool blas_make_room(int threads, Error *error);

// The most of these threads, and at least one, that such a limit has room for.
int blas_threads_with_room(int threads);
