#include "io/mat/elements.h"

#include "base/numbers.h"
#include "io/common/file.h"
#include "io/common/shuffle.h"

#include <inttypes.h>
#include <zlib.h>

enum { HEADER_BYTES = 128, TAG_BYTES = 8, TYPE_COMPRESSED = 15, BUFFER_BYTES = 32 * 1024 };

typedef struct {
    const char *path;
    int64_t start, end; // of its contents
} Element;

static bool inflate_all(Bytes *file, const Element *element, z_stream *stream, Error *error)
{
    unsigned char input[BUFFER_BYTES], discarded[BUFFER_BYTES];
    int code = Z_OK;
    for (int64_t at = element->start; code == Z_OK;) {
        if (!stream->avail_in) {
            const int64_t size = min64(BUFFER_BYTES, element->end - at);
            if (!file->read(file, at, size, input, error))
                return false;
            stream->next_in = input;
            stream->avail_in = (uInt)size;
            at += size;
        }
        stream->next_out = discarded;
        stream->avail_out = BUFFER_BYTES;
        code = inflate(stream, Z_NO_FLUSH);
    }
    return code == Z_STREAM_END ||
           FAIL(error, STATUS_FILE, "%s: its compressed data is damaged (%s); copy the file again",
                element->path, stream->msg ? stream->msg : zError(code));
}

static bool verify_checksum(Bytes *file, const Element *element, Error *error)
{
    z_stream stream = {0};
    if (inflateInit(&stream) != Z_OK)
        return FAIL(error, STATUS_MEMORY, "%s: out of memory for decompressing it", element->path);
    const bool ok = inflate_all(file, element, &stream, error);
    inflateEnd(&stream);
    return ok;
}

static bool check_elements(Bytes *file, const char *path, int64_t variable, Error *error)
{
    FileFacts facts;
    uint16_t byte_order = 0;
    if (!file_require(path, &facts, error) || !file->read(file, HEADER_BYTES - 2, 2, &byte_order, error))
        return false;
    Element element = {.path = path, .end = HEADER_BYTES};
    for (int64_t i = 0; element.end < facts.size; i++) {
        uint32_t tag[2]; // type and size
        if (!file->read(file, element.end, TAG_BYTES, tag, error))
            return false;
        if (byte_order != ('M' << 8 | 'I'))
            swap_bytes((char *)tag, (char *)tag + TAG_BYTES, 4);
        element.start = element.end + TAG_BYTES;
        element.end = element.start + tag[1];
        if (element.end > facts.size)
            return FAIL(error, STATUS_FILE,
                        "%s: has %" PRId64 " bytes, but its variables need %" PRId64 "; copy the file again",
                        path, facts.size, element.end);
        if (i == variable && tag[0] == TYPE_COMPRESSED && !verify_checksum(file, &element, error))
            return false;
    }
    return true;
}

bool mat5_check(const char *path, int64_t variable, Error *error)
{
    Bytes *file = file_open(path, error);
    if (!file)
        return false;
    const bool ok = check_elements(file, path, variable, error);
    file->close(file);
    return ok;
}
