// Keeps the cost of reading linear whatever the windows are. A chunk that is much larger than the windows is
// decoded once into a temporary file, by all the readers that need it, and served from there.
#pragma once

#include "io/common/file_source.h"

// Does as a reader's `read`, but for only `count` of its bands, starting at its `first`.
typedef bool ReadSomeBands(Reader *reader, Window window, int64_t first, int64_t count, void *values,
                           Error *error);

typedef struct {
    ReadSomeBands *read_some; // or NULL, if all bands are decoded together
    int64_t chunk_bands;
    bool in_order; // it can be decoded only from its start, so all of it is spilled at the first read
} SpillRules;

// Puts the spill in front of the source's readers, and adds its memory to the cube's reader_bytes.
bool spill_install(FileSource *opened, SpillRules rules, Error *error);
void spill_release(FileSource *opened);
