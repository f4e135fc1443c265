// A staged file appears whole or not at all. Until it is published it has no name where the file system
// allows that, so that even SIGKILL leaves nothing behind.
#pragma once

#include "base/arena.h"
#include "core/settings.h"

#include <stdint.h>
#include <stdio.h>

typedef struct Staged Staged;

// Fails at once if `path` could not be written in the end.
Staged *staged_open(const char *path, Error *error);
// The stream can seek, but has no descriptor of its own. Write errors need no checks, as staged_finish finds
// them.
FILE *staged_file(Staged *staged);
// Finds every write error. After it, publishing needs only room for a name in the folder. With `sync` on it
// waits for the disk, and publishing then waits for the name too, so that the file outlasts a power cut. On
// auto it waits only for a file that replaces another, so that a power cut leaves one of the two.
bool staged_finish(Staged *staged, Toggle sync, Error *error);
// Replaces any earlier file in one step, and removes the sidecars of a raster.
bool staged_publish(Staged *staged, Error *error);
// Discards the file unless it was published. Takes NULL.
void staged_close(Staged *staged);

// Returns where `path` would be written. Unlike realpath, it follows a link whose target does not exist yet.
const char *staged_follow_links(const char *path, Arena *arena, Error *error);

// Opens PATH.hdr, which is then finished, published and closed with the file. Both are in the folder before
// either is replaced.
FILE *staged_add_header(Staged *staged, Error *error);
// Does the same for another suffix. A file has only one header or sidecar.
FILE *staged_add_sidecar(Staged *staged, const char *suffix, Error *error);
// Fails if a write has failed so far, for a long job that should stop early.
bool staged_check(const Staged *staged, Error *error);

// These bypass the stream and its position, and may be called from several threads at once.
bool staged_write_at(const Staged *staged, const void *bytes, int64_t size, int64_t offset, Error *error);
bool staged_read_at(const Staged *staged, void *bytes, int64_t size, int64_t offset, Error *error);
// Claims the space for `size` bytes where the file system can, so that a full disk shows early.
bool staged_reserve(const Staged *staged, int64_t size, Error *error);

// Returns a name by which a library can open the file before it is published.
const char *staged_alias(const Staged *staged);
// Opens a file in $TMPDIR or /tmp that is only read back, and never published.
Staged *staged_open_temporary(Error *error);
