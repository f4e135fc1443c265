// OpenBLAS maps a large buffer for each thread that calls it, and tries for ever where `ulimit -v` forbids
// that.
#pragma once

#include "base/error.h"

// Under such a limit, this makes OpenBLAS map its buffers now, or fails with STATUS_MEMORY. OpenBLAS keeps
// them for later calls.
bool blas_make_room(int threads, Error *error);

// Returns how many of `threads` such a limit has room for, and at least 1.
int blas_threads_with_room(int threads);
