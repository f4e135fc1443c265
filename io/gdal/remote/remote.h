// Keeps what is fetched of a remote cube in a temporary file. It is fetched in large blocks, and each of them
// once, in whichever order and however often it is read. A file that there is no room for is read directly.
#pragma once

#include <cpl_vsi.h>
#include <stdbool.h>
#include <stdint.h>

// Until it is released, this applies to `path` and what lies under it, or beside it for a VRT. Returns NULL
// for a path that is not on a network.
struct RemoteCopy *remote_keep(const char *path);
void remote_release(struct RemoteCopy *copy);
bool remote_is_kept(const char *path);

typedef struct RemoteFile RemoteFile;

// `origin` is the caller's own handle on the real file. NULL unless a copy covers the path and has room.
RemoteFile *remote_file_open(const char *path, VSILFILE *origin);
// Cuts `*size` to the file's end. False if the bytes could not be fetched and kept.
bool remote_file_read(RemoteFile *file, VSILFILE *origin, int64_t offset, int64_t *size, void *bytes);
void remote_file_close(RemoteFile *file); // takes NULL

// Returns how many bytes were read.
int64_t vsi_read_at(VSILFILE *file, int64_t offset, int64_t size, void *bytes);
