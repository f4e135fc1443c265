// A row in a table of input formats.
#pragma once

#include "io/common/file_source.h"

// A row applies to a file that passes every test that the row has, and so to any file if it has none.
typedef struct {
    const char *magic;     // the file starts with this
    const char *extension; // its name ends in this
    bool (*probe)(const FileSource *opened);

    // Returning false with no error leaves the file to the later rows.
    bool (*open)(FileSource *opened, Error *error);
    const char *refusal; // in place of `open`: why such a file is not read, and what to do
} InputFormat;

// Tries the rows in order. The last one must open the file or fail with an error.
bool input_format_open(const InputFormat *formats, size_t count, FileSource *opened, Error *error);
