// hsicov's own virtual file system for GDAL, under the names of route.h. A remote file is read from its
// origin (ledger.h) through its local copy (local_copy.h). Any other is the real file, but one that is there
// and cannot be opened fails the visit, and a read may be only noted.
#pragma once

#include "io/gdal/remote/route.h"

#include <cpl_vsi.h>

// Returns how many bytes were read.
int64_t vsi_read_at(VSILFILE *file, int64_t offset, int64_t size, void *bytes);

// Finds where HDF5 keeps a chunk, so that it can be fetched outside the lock. HDF5 1.10's own call for that
// walks the whole index every time. So HDF5 is asked to read the chunk, and that one read is only noted.
typedef struct {
    const void *buffer;
    int64_t size;
    int64_t offset; // set if the read came, in which case the buffer is left as it was
} NotedRead;

// Says which of this thread's reads is only to be noted; NULL for none.
void note_read(NotedRead *read);
