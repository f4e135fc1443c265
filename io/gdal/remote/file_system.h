// hsicov's own virtual file system for GDAL. It passes reads on to the real file, with two exceptions: a
// remote file is read through its local copy (remote.h), and a read may be only noted.
#pragma once

#include <stdint.h>

// What to put before a path so that GDAL reads it through the copy, which is nothing where there is none.
const char *remote_prefix(const char *path);
#define NOTING_PREFIX "/vsihsicov_noting/" // goes before any path

// Take these prefixes off a path, and out of a message.
const char *without_prefix(const char *path);
void strip_prefixes(char *text);

// Finds where HDF5 keeps a chunk, so that it can be fetched outside the lock. HDF5 1.10's own call for that
// walks the whole index every time. So HDF5 is asked to read the chunk, and that one read is only noted.
typedef struct {
    const void *buffer;
    int64_t size;
    int64_t offset; // set if the read came, in which case the buffer is left as it was
} NotedRead;

// Says which of this thread's reads is only to be noted; NULL for none.
void note_read(NotedRead *read);
