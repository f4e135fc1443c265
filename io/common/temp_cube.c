#include "io/common/temp_cube.h"

#include "base/numbers.h"
#include "io/common/file.h"

#include <stdlib.h>

typedef struct {
    Reader reader;
    const TempCube *cube;
} TempReader;

int64_t temp_cube_offset(const TempCube *cube, int64_t line, int64_t sample, int64_t band)
{
    const Window whole = cube->window;
    const int64_t left = (sample - whole.sample) / cube->strip_samples * cube->strip_samples;
    const Window strip = {.lines = whole.lines, .samples = min64(cube->strip_samples, whole.samples - left)};
    const Strides strides = dense_strides(cube->source.cube.interleave, strip, cube->bands);
    const int64_t index = left * whole.lines * cube->bands + (line - whole.line) * strides.line +
                          band * strides.band + sample - whole.sample - left;
    return cube->start + index * type_bytes(cube->source.cube.type);
}

// A row is one line of one band. Rows that follow each other in the file are moved by one call.
static bool move_rows(const TempCube *cube, Window window, char *values, bool writes, Error *error)
{
    const bool by_band = cube->source.cube.interleave == INTERLEAVE_BSQ;
    const int64_t rows = window.lines * cube->bands,
                  row_bytes = window.samples * type_bytes(cube->source.cube.type);
    const int64_t left = window.sample - cube->window.sample;
    const bool whole_rows = left % cube->strip_samples == 0 &&
                            window.samples == min64(cube->strip_samples, cube->window.samples - left);
    const int64_t run = !whole_rows ? 1 : by_band ? window.lines : rows;
    for (int64_t row = 0; row < rows; row += run, values += run * row_bytes) {
        const int64_t line = by_band ? row % window.lines : row / cube->bands,
                      band = by_band ? row / window.lines : row % cube->bands;
        const int64_t offset = temp_cube_offset(cube, window.line + line, window.sample, band);
        if (writes ? !staged_write_at(cube->file, values, run * row_bytes, offset, error)
                   : !staged_read_at(cube->file, values, run * row_bytes, offset, error))
            return false;
    }
    return true;
}

bool temp_cube_write(const TempCube *cube, Window window, const void *values, Error *error)
{
    return move_rows(cube, window, (char *)values, true, error);
}

bool temp_cube_read(const TempCube *cube, Window window, void *values, Error *error)
{
    return move_rows(cube, window, values, false, error);
}

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    return temp_cube_read(((TempReader *)reader)->cube, window, values, error);
}

static void close_reader(Reader *reader)
{
    free(reader);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    (void)bands;
    (void)band_count;
    TempReader *reader = reader_alloc(sizeof *reader, source->cube.path, error);
    if (!reader)
        return NULL;
    *reader = (TempReader){{.read = read_window, .close = close_reader}, (const TempCube *)source};
    return &reader->reader;
}

void temp_cube_close(TempCube *cube)
{
    if (cube)
        staged_close(cube->file);
    free(cube);
}

static void close_source(Source *source)
{
    temp_cube_close((TempCube *)source);
}

TempCube *temp_cube_open(const TempLayout *layout, Error *error)
{
    TempCube *cube = malloc(sizeof *cube);
    if (!cube) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    const Window window = layout->window;
    *cube = (TempCube){.source = {layout->cube, open_reader, close_source},
                       .window = window,
                       .bands = layout->bands,
                       .strip_samples = layout->strip_samples ? layout->strip_samples : window.samples,
                       .file = layout->beside ? staged_open(layout->beside, error)
                                              : staged_open_temporary(error)};
    cube->source.cube.chunk_lines = cube->source.cube.chunk_samples = 1;
    const int64_t bytes = window.lines * window.samples * layout->bands * type_bytes(layout->cube.type);
    // Writing the last byte gives the file its size, where the file system cannot reserve space.
    if (cube->file && staged_reserve(cube->file, bytes, error) &&
        staged_write_at(cube->file, "", 1, bytes - 1, error))
        return cube;
    temp_cube_close(cube);
    return NULL;
}

TempCube temp_cube_part(const TempCube *cube, int64_t first, Window window)
{
    return (TempCube){cube->source,   window,     1,
                      window.samples, cube->file, cube->start + first * type_bytes(cube->source.cube.type)};
}
