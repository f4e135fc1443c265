// A file that appears whole or not at all. Until it is published it has no name where the file system allows
// that, so that even SIGKILL leaves nothing behind.
#pragma once

#include "core/error.h"

#include <stdio.h>

typedef struct Staged Staged;

// Fails at once if `path` could not be written in the end.
Staged *staged_open(const char *path, Error *error);
// Seekable. Write errors need no checks: staged_finish finds them.
FILE *staged_file(Staged *staged);
// Finds every write error. After it, publishing takes no more space.
bool staged_finish(Staged *staged, Error *error);
// Replaces any earlier file in one step.
bool staged_publish(Staged *staged, Error *error);
// Discards the file unless it was published. Takes NULL.
void staged_close(Staged *staged);
