// GDAL reads through this virtual file system under the names of route.h. A remote file comes from its server
// (ledger.h) by way of a local copy (local_copy.h). A local file is passed through, but it fails the visit if
// it exists and cannot be opened.
#pragma once

#include "io/gdal/remote/route.h"

#include <cpl_vsi.h>

// Returns how many bytes were read.
int64_t vsi_read_at(VSILFILE *file, int64_t offset, int64_t size, void *bytes);

// This finds where HDF5 keeps a chunk, so that the chunk can be read outside HDF5's lock. HDF5 1.10's own
// call for that walks the whole index every time. So HDF5 is asked to read the chunk, and the file system
// notes the offset of that read without carrying it out.
typedef struct {
    const void *buffer;
    int64_t size;
    int64_t offset; // set if the read came, in which case the buffer is left as it was
} NotedRead;

// Says which of this thread's reads is only to be noted; NULL for none.
void note_read(NotedRead *read);
