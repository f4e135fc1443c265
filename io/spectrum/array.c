// Takes a spectrum from a numpy or MATLAB array, which is read as a table with no titles.
#include "io/spectrum/points.h"

#include "core/samples.h"
#include "io/source.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TABLE_VALUES = 1 << 24 };

const double *read_numbers(const Source *source, Window window, Arena *arena, Error *error)
{
    const Cube *cube = &source->cube;
    const int64_t count = window.lines * window.samples * cube->bands;
    int64_t *bands = arena_alloc(arena, cube->bands, sizeof *bands, error);
    void *stored = arena_alloc(arena, count, (size_t)type_bytes(cube->type), error);
    double *numbers = arena_alloc(arena, count, sizeof *numbers, error), *next = numbers;
    if (!bands || !stored || !numbers)
        return NULL;
    for (int64_t band = 0; band < cube->bands; band++)
        bands[band] = band;
    Reader *reader = source->open_reader(source, bands, cube->bands, error);
    if (!reader)
        return NULL;
    const bool read = reader->read(reader, window, stored, error);
    reader->close(reader);
    const Strides strides = dense_strides(cube->interleave, window, cube->bands);
    for (int64_t line = 0; read && line < window.lines; line++)
        for (int64_t sample = 0; sample < window.samples; sample++)
            for (int64_t band = 0; band < cube->bands; band++) {
                const int64_t index = line * strides.line + sample * strides.sample + band * strides.band;
                *next++ = sample_minus(stored, cube->type, index, 0);
            }
    return read ? numbers : NULL;
}

// The rows are those that numpy or MATLAB shows. Axes of length 1 are dropped, as a spectrum that was cut
// from a cube keeps them.
static bool read_table(const Source *source, const char *variable, TextTable *table, Arena *arena,
                       Error *error)
{
    const Cube *cube = &source->cube;
    const int64_t count = cube->lines * cube->samples * cube->bands;
    if (variable && !cube->variable)
        return FAIL(error, STATUS_OPTIONS, "%s: its one array has no name; leave out #%s", cube->path,
                    variable);
    if (count > MAX_TABLE_VALUES || min64(cube->lines, min64(cube->samples, cube->bands)) > 1)
        return FAIL(error, STATUS_FILE,
                    "%s: its array (%" PRId64 " x %" PRId64 " x %" PRId64
                    ") is not a vector or a small table; save the spectrum alone, or name it as FILE#NAME",
                    cube->path, cube->lines, cube->samples, cube->bands);
    int64_t rows = cube->lines;
    if (rows == 1)
        rows = cube->samples > 1 ? cube->samples : cube->bands;
    const double *numbers = read_numbers(source, (Window){0, cube->lines, 0, cube->samples}, arena, error);
    if (!numbers || !text_table_create(table, rows, count / rows, arena, error))
        return false;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < table->column_count; column++)
            table->columns[column].cells[row].value = *numbers++;
    return true;
}

bool spectrum_from_array(const char *path, const char *pick, int64_t cube_bands, Spectrum *spectrum,
                         Arena *arena, Error *error)
{
    const char *variable = NULL;
    if (pick && pick[strspn(pick, "0123456789")]) {
        const char *mark = strchr(pick, '#');
        variable = arena_format(arena, error, "%.*s", (int)strcspn(pick, "#"), pick);
        pick = mark ? mark + 1 : NULL;
        if (!variable)
            return false;
    }
    TextTable table = {.path = variable ? arena_format(arena, error, "%s#%s", path, variable) : path};
    const SourceHints hints = {.variable = variable, .layer = true};
    Source *source = table.path ? source_open(path, &hints, error) : NULL;
    if (!source)
        return false;
    const bool read = read_table(source, variable, &table, arena, error);
    source->close(source);
    table.cube_bands = cube_bands;
    return read && spectrum_from_table(&table, pick, spectrum, arena, error);
}
