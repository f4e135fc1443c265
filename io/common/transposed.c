#include "io/common/transposed.h"

#include "io/common/scratch.h"

#include <stdlib.h>
#include <string.h>

enum {
    TALLEST_STRIP = 2048,
    WIDEST_STRIP = 64,
    STRIP_BYTES = 8 << 20,
    TILE_SIDE = 32, // of the squares that are transposed while they are in the cache
};

typedef struct {
    Reader reader;
    const Cube *cube;
    Reader *stored;
    Interleave stored_as;
    int64_t band_count;
    Scratch scratch;
} TransposedReader;

// One band of a window or, in BIP, all of them. Distances are in bytes.
typedef struct {
    int64_t lines, samples;
    int64_t from_sample, to_line;
} TransposedBand;

// This is always inlined, so that a constant `size` makes each copy one instruction.
static inline __attribute__((always_inline)) void transpose(char *to, const char *from, TransposedBand band,
                                                            int64_t size)
{
    for (int64_t left = 0; left < band.samples; left += TILE_SIDE)
        for (int64_t top = 0; top < band.lines; top += TILE_SIDE)
            for (int64_t line = top; line < min64(top + TILE_SIDE, band.lines); line++)
                for (int64_t sample = left; sample < min64(left + TILE_SIDE, band.samples); sample++)
                    memcpy(to + line * band.to_line + sample * size,
                           from + sample * band.from_sample + line * size, (size_t)size);
}

static void transpose_band(char *to, const char *from, TransposedBand band, int64_t size)
{
    if (size == 2)
        transpose(to, from, band, 2);
    else if (size == 4)
        transpose(to, from, band, 4);
    else if (size == 8)
        transpose(to, from, band, 8);
    else
        transpose(to, from, band, size);
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    TransposedReader *self = (TransposedReader *)reader;
    const Interleave interleave = self->cube->interleave;
    const int64_t size = type_bytes(self->cube->type), bands = self->band_count;
    const int64_t bytes = window.lines * window.samples * bands * size;
    if (!scratch_reserve(&self->scratch, bytes, self->cube->path, error))
        return false;
    char *stored = self->scratch.data;
    const Window transposed = {window.sample, window.samples, window.line, window.lines};
    if (!self->stored->read(self->stored, transposed, stored, error))
        return false;
    // Stored samples x bands x lines become BIP by one plain transposition.
    if (interleave != self->stored_as) {
        const int64_t row = window.samples * bands;
        transpose_band(values, stored, (TransposedBand){window.lines, row, window.lines * size, row * size},
                       size);
        return true;
    }
    const Strides from = dense_strides(interleave, transposed, bands);
    const Strides to = dense_strides(interleave, window, bands);
    const TransposedBand shape = {window.lines, window.samples, from.line * size, to.line * size};
    for (int64_t band = 0; band < (interleave == INTERLEAVE_BIP ? 1 : bands); band++)
        transpose_band((char *)values + band * to.band * size, stored + band * from.band * size, shape,
                       to.sample * size);
    return true;
}

static void close_reader(Reader *reader)
{
    TransposedReader *self = (TransposedReader *)reader;
    self->stored->close(self->stored);
    free(self->scratch.data);
    free(self);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const Source *stored = ((const FileSource *)source)->format;
    TransposedReader *self = reader_alloc(sizeof *self, source->cube.path, error);
    if (!self)
        return NULL;
    *self = (TransposedReader){.reader = {.read = read_window, .close = close_reader},
                               .cube = &source->cube,
                               .stored = stored->open_reader(stored, bands, band_count, error),
                               .stored_as = stored->cube.interleave,
                               .band_count = band_count};
    if (self->stored)
        return &self->reader;
    free(self);
    return NULL;
}

static void close_source(Source *source)
{
    Source *stored = ((FileSource *)source)->format;
    stored->close(stored); // whose arena holds `source`
}

static bool get_georeference(const FileSource *transposed, Georeference *georeference, Arena *arena,
                             Error *error)
{
    const FileSource *stored = transposed->format;
    Georeference from = {0};
    double(*corners)[2] = arena_alloc(arena, 4, sizeof *corners, error);
    if (!corners || !stored->georeference(stored, &from, arena, error))
        return false;
    for (int i = 0; from.corners && i < 4; i++)
        memcpy(corners[i], from.corners[i % 2 * 2 + i / 2], sizeof *corners);
    const double *t = from.transform;
    *georeference = (Georeference){.has_transform = from.has_transform,
                                   .transform = {t[0], t[2], t[1], t[3], t[5], t[4]},
                                   .wkt = from.wkt,
                                   .has_geolocation = from.has_geolocation,
                                   .corners = from.corners ? (const double(*)[2])corners : NULL,
                                   .line_centres = from.sample_centres,
                                   .sample_centres = from.line_centres};
    return true;
}

// Tall windows follow the file's order, where flat ones would take a read for every few values. They must not
// be thin either, as a raster output takes a write for each of their lines.
static void ask_for_strips(Cube *cube)
{
    cube->chunk_lines = min64(cube->lines, TALLEST_STRIP);
    const int64_t samples = STRIP_BYTES / (cube->chunk_lines * cube->bands * type_bytes(cube->type));
    cube->chunk_samples = min64(max64(samples, 1), min64(cube->samples, WIDEST_STRIP));
}

Source *transposed_open(FileSource *stored, Error *error)
{
    FileSource *transposed = arena_alloc(&stored->arena, 1, sizeof *transposed, error);
    if (!transposed) {
        stored->source.close(&stored->source);
        return NULL;
    }
    const Cube *from = &stored->source.cube;
    *transposed = (FileSource){.source = {.cube = *from, .open_reader = open_reader, .close = close_source},
                               .format = stored,
                               .georeference = from->turned ? get_georeference : NULL};
    Cube *cube = &transposed->source.cube;
    // BIL would have rows only as long as a strip is wide, and those are slow to screen.
    if (from->turned && from->interleave == INTERLEAVE_BIL)
        cube->interleave = INTERLEAVE_BIP;
    cube->lines = from->samples;
    cube->samples = from->lines;
    cube->chunk_lines = from->chunk_samples;
    cube->chunk_samples = from->chunk_lines;
    if (from->chunk_lines * from->chunk_samples == 1)
        ask_for_strips(cube);
    cube->window_copies++;
    return &transposed->source;
}
