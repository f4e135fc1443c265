#include "io/common/strip_file.h"

#include "base/bytes.h"
#include "io/common/file.h"
#include "io/common/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_BLOCK (4 * MIB) // a larger one only falls out of the cache

typedef struct {
    Reader reader;
    const StripFile *file;
} StripReader;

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

static bool disk_failed(const StripFile *file, Error *error)
{
    return FAIL(
        error, STATUS_FILE,
        "%s: cannot keep its columns in %s: %s; give more --memory, or set TMPDIR to a folder with room",
        file->source.cube.path, temporary_folder(), strerror(errno));
}

static Window strip_at(const StripFile *file, int64_t sample)
{
    const Window all = file->window;
    const int64_t first = sample - (sample - all.sample) % file->strip_samples;
    return (Window){all.line, all.lines, first, min64(file->strip_samples, all.sample + all.samples - first)};
}

// In bytes. The strips follow each other, and each is in BIL.
static int64_t offset_of(const StripFile *file, Window strip, int64_t line)
{
    const int64_t pixels =
        (strip.sample - file->window.sample) * strip.lines + (line - strip.line) * strip.samples;
    return pixels * file->bands * type_bytes(file->source.cube.type);
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    const StripFile *file = ((StripReader *)reader)->file;
    const Window strip = strip_at(file, window.sample);
    const int64_t size = type_bytes(file->source.cube.type), rows = window.lines * file->bands;
    const int64_t start = offset_of(file, strip, window.line) + (window.sample - strip.sample) * size;
    const int64_t run = window.samples == strip.samples ? rows : 1, row_bytes = window.samples * size;
    for (int64_t row = 0; row < rows; row += run)
        if (!temporary_read(file->descriptor, start + row * strip.samples * size, run * row_bytes,
                            (char *)values + row * row_bytes))
            return disk_failed(file, error);
    return true;
}

static void close_reader(Reader *reader)
{
    free(reader);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    (void)bands;
    (void)band_count;
    StripReader *reader = malloc(sizeof *reader);
    if (!reader) {
        reading_lacks_memory(source->cube.path, error);
        return NULL;
    }
    *reader = (StripReader){{.read = read_window, .close = close_reader}, (const StripFile *)source};
    return &reader->reader;
}

static void close_file(Source *source)
{
    close(((StripFile *)source)->descriptor);
}

static bool write_block(const StripFile *file, const Cube *cube, const CopiedBlock *block, Error *error)
{
    const Window window = block->window;
    const Strides strides = dense_strides(cube->interleave, window, file->bands);
    const int64_t size = type_bytes(cube->type);
    for (int64_t left = 0; left < window.samples; left += file->strip_samples) {
        const Window strip = strip_at(file, window.sample + left);
        char *end = block->piece;
        for (int64_t line = 0; line < window.lines; line++)
            for (int64_t band = 0; band < file->bands; band++)
                end = append_bytes(end,
                                   block->values + (line * strides.line + band * strides.band + left) * size,
                                   (size_t)(strip.samples * size));
        if (!temporary_write(file->descriptor, offset_of(file, strip, window.line), end - block->piece,
                             block->piece))
            return disk_failed(file, error);
    }
    return true;
}

static bool copy_blocks(const StripFile *file, const StripCopy *copy, Reader *reader, Arena *arena,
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

bool strip_file_make(StripFile *file, const StripCopy *copy, Error *error)
{
    *file = (StripFile){.source = {.cube = copy->from->cube, .open_reader = open_reader, .close = close_file},
                        .window = copy->window,
                        .bands = copy->band_count,
                        .strip_samples = copy->strip_samples,
                        .descriptor = temporary_open()};
    file->source.cube.interleave = INTERLEAVE_BIL;
    if (file->descriptor < 0)
        return disk_failed(file, error);
    Arena arena = {0};
    Reader *reader = copy->from->open_reader(copy->from, copy->bands, copy->band_count, error);
    const bool ok = reader && copy_blocks(file, copy, reader, &arena, error);
    if (reader)
        reader->close(reader);
    arena_free(&arena);
    if (!ok)
        close_file(&file->source);
    return ok;
}
