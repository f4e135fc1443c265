#include "io/npy/npy.h"

#include "io/common/metadata.h"
#include "io/npy/floats.h"

#include <inttypes.h>

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const NpyHeader *header = ((const FileSource *)source)->format;
    const Cube *cube = &source->cube;
    const bool converted = header->stored_size != type_bytes(cube->type);
    RawLayout layout = {.offset = header->offset, .big_endian = header->big_endian};
    if (converted)
        layout = (RawLayout){.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    Bytes *bytes = converted ? floats_open(cube->path, header, error) : file_open(cube->path, error);
    return bytes ? raw_open(cube, &layout, bytes, bands, band_count, error) : NULL;
}

static bool check_size(FileSource *opened, const NpyHeader *header, int64_t file_size, Error *error)
{
    Cube *cube = &opened->source.cube;
    const int64_t count = cube->lines * cube->samples * cube->bands, held = file_size - header->offset;
    if (held / header->stored_size < count)
        return FAIL(error, STATUS_FILE,
                    "%s: holds %" PRId64 " values, but its header describes %" PRId64 "; copy the file again",
                    cube->path, held / header->stored_size, count);
    const int64_t extra = held - count * header->stored_size;
    if (!extra)
        return true;
    const char *text = arena_format(
        &opened->arena, error, "%s: only its first array is read; %" PRId64 " bytes after it are left out",
        cube->path, extra);
    return add_warning(cube, text, &opened->arena, error);
}

bool npy_open(FileSource *opened, Error *error)
{
    Cube *cube = &opened->source.cube;
    NpyHeader *header = opened->format = arena_alloc(&opened->arena, 1, sizeof *header, error);
    FileFacts facts;
    if (!header || !file_require(cube->path, &facts, error))
        return false;
    if (!npy_read_header(cube->path, facts.size, header, error))
        return false;
    cube->format = NPY_FORMAT;
    cube->files = &cube->path;
    cube->file_count = 1;
    cube->type = header->type;
    if (!assign_axes(opened, &header->shape, error))
        return false;
    cube->reader_bytes = raw_reader_bytes(cube) + FLOATS_BUFFER_BYTES;
    opened->source.open_reader = open_reader;
    return check_size(opened, header, facts.size, error);
}
