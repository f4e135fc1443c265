#include "io/gas/plane.h"

#include "core/samples.h"
#include "io/common/metadata.h"
#include "io/source.h"

enum { PROBED_LINES = 16 };

#define MOST_DEGREES 360 // products leave fill such as -9999 and 65535 undeclared

Source *plane_open(const Cube *product, const char *name, Error *error)
{
    Source *source = source_open(product->files[0],
                                 &(SourceHints){.variable = name, .layer = true, .like = product}, error);
    if (!source || (source->cube.lines == product->lines && source->cube.samples == product->samples))
        return source;
    source->close(source);
    error_set(error, STATUS_FILE, "%s: its %s is not of the size of its cube", product->path, name);
    return NULL;
}

bool plane_read(const Source *source, int64_t band, Window window, double *values, Error *error)
{
    const Cube *cube = &source->cube;
    const int64_t count = window.lines * window.samples;
    const BandScaling scaling = cube_scaling(cube, band);
    Arena arena = {0};
    void *stored = arena_alloc(&arena, count, (size_t)type_bytes(cube->type), error);
    Reader *reader = stored ? source->open_reader(source, &band, 1, error) : NULL;
    const bool ok = reader && reader->read(reader, window, stored, error);
    for (int64_t i = 0; ok && i < count; i++) {
        const double value = sample_minus(stored, cube->type, i, 0);
        values[i] = (value * scaling.gain + scaling.offset) / scaling.factor;
        if (is_fill_value(cube, band, value) || fabs(values[i]) > MOST_DEGREES)
            values[i] = NAN;
    }
    if (reader)
        reader->close(reader);
    arena_free(&arena);
    return ok;
}

bool plane_mean(const Source *source, int64_t band, Window window, double *mean, Error *error)
{
    const int64_t lines = min64(window.lines, PROBED_LINES);
    Arena arena = {0};
    double *values = arena_alloc(&arena, window.samples, sizeof *values, error), sum = 0, count = 0;
    for (int64_t i = 0; values && i < lines; i++) {
        const Window row = {window.line + (2 * i + 1) * window.lines / (2 * lines), 1, window.sample,
                            window.samples};
        if (!plane_read(source, band, row, values, error))
            break;
        for (int64_t sample = 0; sample < window.samples; sample++) {
            sum += isnan(values[sample]) ? 0 : values[sample];
            count += !isnan(values[sample]);
        }
    }
    *mean = sum / count;
    arena_free(&arena);
    return !error->status;
}
