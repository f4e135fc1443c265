#include "io/common/input_format.h"

#include "base/paths.h"

#include <string.h>

static bool applies(const InputFormat *format, const FileSource *opened)
{
    if (format->magic && strncmp(opened->start, format->magic, strlen(format->magic)) != 0)
        return false;
    if (format->extension && !has_extension(opened->source.cube.path, format->extension))
        return false;
    return !format->probe || format->probe(opened);
}

bool input_format_open(const InputFormat *formats, size_t count, FileSource *opened, Error *error)
{
    const Cube blank = opened->source.cube;
    for (const InputFormat *format = formats; format < formats + count && !error->status; format++) {
        if (!applies(format, opened))
            continue;
        if (format->refusal)
            return FAIL(error, STATUS_FILE, "%s: %s", blank.path, format->refusal);
        opened->source.cube = blank;
        if (format->open(opened, error))
            return true;
    }
    return false;
}
