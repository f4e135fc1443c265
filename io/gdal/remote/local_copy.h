// Keeps what is fetched of a remote cube in a temporary file. It is fetched in large blocks, and each of them
// once, in whichever order and however often it is read. A file that there is no room for is read directly.
#pragma once

#include "io/gdal/remote/ledger.h"

// Until it is released, the copy keeps the remote files that this thread's visit opens. Returns NULL unless
// `path` is on a network, or has members that are.
struct RemoteCopy *remote_keep(const char *path);
void remote_release(struct RemoteCopy *copy);

typedef struct CopiedFile CopiedFile;

// `origin` is the caller's own handle on the real file. Returns NULL unless the visit has a copy with room
// for it.
CopiedFile *copied_file_open(const Origin *origin);
// The bytes must lie in the file. Returns false if they could not be fetched and kept.
bool copied_file_read(CopiedFile *file, Origin *origin, int64_t offset, int64_t size, void *bytes);
void copied_file_close(CopiedFile *file); // takes NULL
