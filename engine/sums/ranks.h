// Processes that share the lines of each cube.
#pragma once

#include "core/sums.h"

// The processes of an MPI run. It is all zeros for a process that works alone. Transfers block, and do not
// return if they fail.
typedef struct {
    int rank, size;
    int local_rank; // among those on this machine
    void (*send)(const void *bytes, int64_t size, int to);
    void (*receive)(void *bytes, int64_t size, int from);
} Ranks;

// Adds every rank's sums, and the bytes that it read, to those of rank 0. All have the same header and parts,
// and each has covered the lines that follow those of the rank before.
bool ranks_reduce(const Ranks *ranks, Sums *sums, int64_t *bytes, Error *error);
