#include "io/common/strip_file.h"

#include "base/bytes.h"
#include "io/common/file.h"
#include "io/common/temporary.h"

#define LARGEST_BLOCK (4 * MIB) // a larger one only falls out of the cache

// Some whole strips of some lines, and room for one of them as it is written.
typedef struct {
    Window window;
    char *values, *piece;
} CopiedBlock;

bool strip_file_suits(const Cube *cube, int64_t bands, Window window, int64_t strip_samples)
{
    const int64_t size = type_bytes(cube->type);
    if (cube->interleave == INTERLEAVE_BIP || cube->chunk_lines * cube->chunk_samples > 1)
        return false;
    if (window.samples < STRIP_FILE_READINGS * strip_samples || strip_samples * size >= FILE_CHEAP_GAP)
        return false;
    return window.lines * window.samples <= temporary_room() / (bands * size);
}

static bool write_block(const TempCube *file, const Cube *cube, const CopiedBlock *block, Error *error)
{
    const Window window = block->window;
    const Strides strides = dense_strides(cube->interleave, window, file->bands);
    const int64_t size = type_bytes(cube->type);
    for (int64_t left = 0; left < window.samples; left += file->strip_samples) {
        const Window piece = {window.line, window.lines, window.sample + left,
                              min64(file->strip_samples, window.samples - left)};
        char *end = block->piece;
        for (int64_t line = 0; line < window.lines; line++)
            for (int64_t band = 0; band < file->bands; band++)
                end = append_bytes(end,
                                   block->values + (line * strides.line + band * strides.band + left) * size,
                                   (size_t)(piece.samples * size));
        if (!temp_cube_write(file, piece, block->piece, error))
            return false;
    }
    return true;
}

static bool copy_blocks(const TempCube *file, const StripCopy *copy, Reader *reader, Arena *arena,
                        Error *error)
{
    const Cube *cube = &copy->from->cube;
    const Window all = copy->window;
    // A block is only as wide as makes a read efficient, so that it is tall, and its writes are long too.
    const int64_t size = type_bytes(cube->type), row_bytes = copy->strip_samples * size;
    const int64_t line_bytes = row_bytes * copy->band_count;
    const int64_t room = max64(2, min64(copy->memory, LARGEST_BLOCK) / line_bytes); // in lines of a strip
    const int64_t wanted = divide_up(min64(all.samples * size, (int64_t)2 * FILE_CHEAP_GAP), row_bytes);
    const int64_t strips = min64(wanted, room - 1), lines = min64(room / (strips + 1), all.lines);
    const int64_t samples = strips * copy->strip_samples;
    CopiedBlock block = {.values = arena_alloc(arena, lines * strips, (size_t)line_bytes, error),
                         .piece = arena_alloc(arena, lines, (size_t)line_bytes, error)};
    if (!block.values || !block.piece)
        return false;
    for (int64_t top = 0; top < all.lines; top += lines)
        for (int64_t left = 0; left < all.samples; left += samples) {
            block.window =
                window_intersection(all, (Window){all.line + top, lines, all.sample + left, samples});
            if (!copy->go_on(copy->user, error) || !reader->read(reader, block.window, block.values, error))
                return false;
            if (!write_block(file, cube, &block, error))
                return false;
        }
    return true;
}

TempCube *strip_file_make(const StripCopy *copy, Error *error)
{
    TempLayout layout = {copy->from->cube, copy->window, copy->band_count, copy->strip_samples, NULL};
    layout.cube.interleave = INTERLEAVE_BIL;
    TempCube *file = temp_cube_open(&layout, error);
    Arena arena = {0};
    Reader *reader = file ? copy->from->open_reader(copy->from, copy->bands, copy->band_count, error) : NULL;
    const bool ok = reader && copy_blocks(file, copy, reader, &arena, error);
    if (reader)
        reader->close(reader);
    arena_free(&arena);
    if (!ok)
        temp_cube_close(file);
    return ok ? file : NULL;
}
