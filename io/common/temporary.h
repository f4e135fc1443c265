// Makes files with no name, in TMPDIR or else /tmp. They are gone once they are closed, however the process
// ends.
#pragma once

#include <stdbool.h>
#include <stdint.h>

const char *temporary_folder(void);
// Returns the bytes that one user of the folder may take, which is half of what is free.
int64_t temporary_room(void);

// These set errno. The first returns a descriptor, or -1.
int temporary_open(void);
bool temporary_write(int descriptor, int64_t offset, int64_t size, const char *bytes);
bool temporary_read(int descriptor, int64_t offset, int64_t size, char *bytes);
