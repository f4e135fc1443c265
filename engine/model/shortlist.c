#include "engine/model/shortlist.h"

#include "base/bytes.h"
#include "io/common/file.h"

#include <stdlib.h>

enum { PIECE_BYTES = MAX_BANDS * sizeof(double) }; // It holds the longest spectrum, and fits on a stack.

typedef struct {
    Reader reader;
    const Shortlist *list;
    const int64_t *bands;
    int64_t band_count;
} ListReader;

static int64_t spectrum_bytes(const Shortlist *list)
{
    return list->band_count * type_bytes(list->source.cube.type);
}

static bool read_window(Reader *base, Window window, void *values, Error *error)
{
    const ListReader *reader = (const ListReader *)base;
    const Shortlist *list = reader->list;
    const int64_t bytes = spectrum_bytes(list), size = type_bytes(list->source.cube.type);
    if (reader->band_count == list->band_count)
        return staged_read_at(list->file, values, window.samples * bytes, window.sample * bytes, error);
    char piece[PIECE_BYTES];
    for (int64_t done = 0, count; done < window.samples; done += count) {
        count = min64(PIECE_BYTES / bytes, window.samples - done);
        if (!staged_read_at(list->file, piece, count * bytes, (window.sample + done) * bytes, error))
            return false;
        for (int64_t held = 0, band = 0; band < reader->band_count; held++)
            if (list->bands[held] == reader->bands[band])
                copy_row((char *)values + (done * reader->band_count + band++) * size, piece + held * size,
                         (CopyAxis){count, bytes, reader->band_count * size}, size);
    }
    return true;
}

static void close_reader(Reader *reader)
{
    free(reader);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    ListReader *reader = reader_alloc(sizeof *reader, source->cube.path, error);
    if (!reader)
        return NULL;
    *reader = (ListReader){
        {.read = read_window, .close = close_reader}, (const Shortlist *)source, bands, band_count};
    return &reader->reader;
}

bool shortlist_open(Shortlist *list, const Cube *cube, const int64_t *bands, int64_t band_count,
                    int64_t count, Error *error)
{
    const Cube line = {.path = cube->path,
                       .lines = 1,
                       .samples = count,
                       .bands = cube->bands,
                       .type = cube->type,
                       .interleave = INTERLEAVE_BIP,
                       .chunk_lines = 1,
                       .chunk_samples = 1};
    *list = (Shortlist){{line, open_reader, NULL}, staged_open_temporary(error), bands, band_count};
    return list->file && staged_reserve(list->file, count * spectrum_bytes(list), error);
}

void shortlist_close(const Shortlist *list)
{
    staged_close(list->file);
}

void shortlist_select(const Shortlist *list, Selection *selection)
{
    selection->source = &list->source;
    selection->bounds = (Window){0, 1, 0, list->source.cube.samples};
    selection->nodata.mask = NULL;
    selection->layers = (Layers){.ids = selection->layers.ids, .groups = 1};
}

static bool begin(Work *work, WorkStart start, Error *error)
{
    Copying *copying = (Copying *)work;
    copying->block_pixels = start.plan->block_pixels;
    copying->room =
        arena_alloc(&copying->arena, start.plan->workers * copying->block_pixels, sizeof(int32_t), error);
    return copying->room;
}

// Pixels whose places follow each other are written by one call.
static bool take(Work *work, int worker, const Block *block, const int32_t *groups, Error *error)
{
    (void)groups;
    const Copying *copying = (const Copying *)work;
    const Shortlist *list = copying->list;
    const int64_t bytes = spectrum_bytes(list), size = type_bytes(work->task.type);
    int32_t *places = copying->room + worker * copying->block_pixels;
    if (block->pixel_count && !temp_cube_read(copying->places, block->window, places, error))
        return false;
    char piece[PIECE_BYTES];
    for (int64_t done = 0, count; done < block->pixel_count; done += count) {
        const int64_t first = places[block_position(block, done)],
                      most = min64(PIECE_BYTES / bytes, block->pixel_count - done);
        for (count = 0; count < most && places[block_position(block, done + count)] == first + count; count++)
            copy_row(piece + count * bytes, (const char *)block->values + block->pixels[done + count] * size,
                     (CopyAxis){list->band_count, block->strides.band * size, size}, size);
        if (!staged_write_at(list->file, piece, count * bytes, first * bytes, error))
            return false;
    }
    return true;
}

static void end(Work *work)
{
    arena_free(&((Copying *)work)->arena);
}

Copying shortlist_copying(const Shortlist *list, const TempCube *places, Task task, PixelCounts *counts)
{
    const Work work = {"copying the pixels near the threshold",
                       task,
                       .counts = counts,
                       .pixel_bytes = sizeof(int32_t),
                       .begin = begin,
                       .take = take,
                       .end = end};
    return (Copying){work, list, .places = places};
}
