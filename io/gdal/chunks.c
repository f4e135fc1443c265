#include "io/gdal/chunks.h"

#include <inttypes.h>
#include <stdlib.h>

#define INFLATER_BYTES (128 * KIB)

static int64_t buffer_capacity(const Cube *cube, ChunkShape shape)
{
    const int64_t bytes = shape.lines * shape.samples * shape.bands * type_bytes(cube->type);
    return bytes + bytes / 64 + KIB;
}

void chunks_describe(Cube *cube, ChunkShape shape)
{
    cube->chunk_lines = min64(shape.lines, cube->lines);
    cube->chunk_samples = min64(shape.samples, cube->samples);
    cube->reader_bytes = 2 * buffer_capacity(cube, shape) + INFLATER_BYTES;
    cube->window_copies = 0;
}

bool chunk_is_damaged(const Cube *cube, const Brick *chunk, int64_t first_band, const char *why, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: is damaged: the chunk at line ⟨%" PRId64 "⟩, sample ⟨%" PRId64 "⟩, band ⟨%" PRId64
                "⟩ %s; copy the file again",
                cube->path, chunk->window.line + 1, chunk->window.sample + 1, first_band + 1, why);
}

// Decodes the chunks that cover `place`, and copies `bands` from them. `bands` has a number for each band of
// `to`.
static bool read_stack(ChunkReader *self, Window place, const int64_t *bands, Brick to, Error *error)
{
    Brick chunk = {0};
    int64_t first_band = -1;
    for (int64_t first = 0, end = 1; first < to.bands; first = end++) {
        if (first_band < 0 || bands[first] >= first_band + self->shape.bands) {
            first_band = bands[first] - bands[first] % self->shape.bands;
            chunk = (Brick){NULL, place, self->shape.bands};
            if (!self->decode(self, first_band, &chunk, error))
                return false;
        }
        while (end < to.bands && bands[end] == bands[end - 1] + 1 && bands[end] < first_band + chunk.bands)
            end++;
        brick_copy(self->cube, to, first, chunk, bands[first] - first_band, end - first);
    }
    return true;
}

bool chunks_read_some(Reader *reader, Window window, int64_t first, int64_t count, void *values, Error *error)
{
    ChunkReader *self = (ChunkReader *)reader;
    const ChunkShape shape = self->shape;
    const int64_t top = window.line - window.line % shape.lines,
                  left = window.sample - window.sample % shape.samples;
    for (int64_t line = top; line < window.line + window.lines; line += shape.lines)
        for (int64_t sample = left; sample < window.sample + window.samples; sample += shape.samples) {
            const Window place = {line, shape.lines, sample, shape.samples};
            if (!read_stack(self, place, self->bands + first, (Brick){values, window, count}, error))
                return false;
        }
    return true;
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    return chunks_read_some(reader, window, 0, ((ChunkReader *)reader)->band_count, values, error);
}

static void close_reader(Reader *reader)
{
    ChunkReader *self = (ChunkReader *)reader;
    if (self->release)
        self->release(self);
    if (self->file)
        self->file->close(self->file);
    libdeflate_free_decompressor(self->inflater);
    free(self->buffers[0]);
    free(self->buffers[1]);
    free(self);
}

void *chunks_open(size_t size, const Cube *cube, ChunkShape shape, const int64_t *bands, int64_t band_count,
                  Error *error)
{
    ChunkReader *self = reader_alloc(size, cube->path, error);
    if (!self)
        return NULL;
    const int64_t capacity = buffer_capacity(cube, shape);
    *self = (ChunkReader){.reader = {read_window, close_reader, NULL},
                          .cube = cube,
                          .file = file_open(cube->path, error),
                          .shape = shape,
                          .bands = bands,
                          .band_count = band_count,
                          .inflater = libdeflate_alloc_decompressor(),
                          .buffers = {malloc((size_t)capacity), malloc((size_t)capacity)},
                          .capacity = capacity};
    if (self->file && self->inflater && self->buffers[0] && self->buffers[1])
        return self;
    close_reader(&self->reader);
    reading_lacks_memory(cube->path, error); // If opening the file failed, that error stands.
    return NULL;
}
