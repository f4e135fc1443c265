#include "io/map/glt.h"

#include "core/samples.h"
#include "io/common/metadata.h"
#include "io/layer_name.h"
#include "io/map/grid.h"
#include "io/source.h"

#include <inttypes.h>
#include <math.h>

enum { SAMPLES, LINES };

static bool open_arrays(Glt *glt, const Cube *product, Error *error)
{
    const char *const names[] = {[SAMPLES] = product->glt.samples, [LINES] = product->glt.lines};
    for (int axis = SAMPLES; axis <= LINES; axis++) {
        const SourceHints hints = {.variable = names[axis], .layer = true};
        glt->sources[axis] = source_open(product->files[0], &hints, error);
        if (!glt->sources[axis])
            return false;
    }
    const Cube *samples = &glt->sources[SAMPLES]->cube, *lines = &glt->sources[LINES]->cube;
    if (samples->lines != lines->lines || samples->samples != lines->samples)
        return FAIL(error, STATUS_FILE, "%s: its %s and %s differ in size", product->path, names[SAMPLES],
                    names[LINES]);
    return source_map_grid(glt->sources[SAMPLES], &glt->grid, &glt->arena, error);
}

static bool open_own(Glt *glt, const Cube *product, Error *error)
{
    *glt = (Glt){0};
    if (product->glt.samples)
        return open_arrays(glt, product, error);
    return FAIL(error, STATUS_FILE,
                "%s: has no geometry look-up table of its own for ⟦--ortho⟧; name one with ⟦--glt⟧ FILE",
                product->path);
}

// Returns NULL unless the file is a cube with a table of its own.
static Source *open_product(const char *path)
{
    Source *source = source_open(path, NULL, &(Error){0});
    if (!source || source->cube.glt.samples)
        return source;
    source->close(source);
    return NULL;
}

static bool open_named(Glt *glt, const char *name, Error *error)
{
    LayerName parsed;
    ChosenBands chosen;
    if (!layer_name_parse(name, &parsed, &glt->arena, error))
        return false;
    Source *product = parsed.part || parsed.bands ? NULL : open_product(parsed.file);
    if (product) {
        const bool ok = open_arrays(glt, &product->cube, error);
        product->close(product);
        return ok;
    }
    const bool opened = layer_name_open_raster(&parsed, NULL, false, &chosen, &glt->arena, error);
    glt->sources[SAMPLES] = glt->sources[LINES] = chosen.source;
    if (!opened)
        return false;
    if (chosen.band_count != 2)
        return FAIL(error, STATUS_FILE,
                    "%s: a geometry look-up table has two bands, sample and line, and this has %" PRId64,
                    name, chosen.band_count);
    glt->bands[SAMPLES] = chosen.bands[0];
    glt->bands[LINES] = chosen.bands[1];
    return source_map_grid(chosen.source, &glt->grid, &glt->arena, error);
}

bool glt_open(Glt *glt, const Settings *settings, const Cube *cube, Error *error)
{
    if (!settings->glt)
        return open_own(glt, cube, error);
    *glt = (Glt){0};
    const char *name = path_expand(settings->glt, cube->name, &glt->arena, error);
    return name && open_named(glt, name, error);
}

void glt_close(Glt *glt)
{
    if (glt->sources[LINES] && glt->sources[LINES] != glt->sources[SAMPLES])
        glt->sources[LINES]->close(glt->sources[LINES]);
    if (glt->sources[SAMPLES])
        glt->sources[SAMPLES]->close(glt->sources[SAMPLES]);
    arena_free(&glt->arena);
    *glt = (Glt){0};
}

static int64_t value_bytes(const Glt *glt)
{
    return max64(type_bytes(glt->sources[SAMPLES]->cube.type), type_bytes(glt->sources[LINES]->cube.type));
}

int64_t glt_reader_bytes(const Glt *glt, int64_t pixels)
{
    int64_t bytes = pixels * value_bytes(glt);
    for (int axis = SAMPLES; axis <= LINES; axis++) {
        const Cube *cube = &glt->sources[axis]->cube;
        bytes += cube->reader_bytes + cube->window_copies * pixels * cube->bands * type_bytes(cube->type);
    }
    return bytes;
}

bool glt_reader_open(GltReader *reader, const Glt *glt, int64_t pixels, Arena *arena, Error *error)
{
    *reader = (GltReader){.glt = glt, .values = arena_alloc(arena, pixels, (size_t)value_bytes(glt), error)};
    for (int axis = SAMPLES; !error->status && axis <= LINES; axis++)
        reader->readers[axis] =
            glt->sources[axis]->open_reader(glt->sources[axis], &glt->bands[axis], 1, error);
    return !error->status;
}

void glt_reader_close(const GltReader *reader)
{
    for (int axis = SAMPLES; axis <= LINES; axis++)
        if (reader->readers[axis])
            reader->readers[axis]->close(reader->readers[axis]);
}

// A negative entry marks a pixel that was filled in from a neighbour, and is used like any other.
static bool read_axis(const GltReader *reader, int axis, Window window, const Cube *cube, Position *positions,
                      Error *error)
{
    const Cube *table = &reader->glt->sources[axis]->cube;
    const int64_t size = axis == SAMPLES ? cube->samples : cube->lines;
    const char *word = axis == SAMPLES ? "sample" : "line";
    if (!reader->readers[axis]->read(reader->readers[axis], window, reader->values, error))
        return false;
    for (int64_t i = 0; i < window.lines * window.samples; i++) {
        const double value = sample_minus(reader->values, table->type, i, 0);
        const double entry = is_fill_value(table, reader->glt->bands[axis], value) ? 0 : fabs(value);
        if (entry > (double)size || entry != (double)(int32_t)entry)
            return FAIL(error, STATUS_FILE,
                        "%s: the look-up table names %s %.10g, but %s has the %ss 1 to %" PRId64
                        "; give the table of this cube, with samples in its first band",
                        table->path, word, value, cube->path, word, size);
        if (axis == SAMPLES)
            positions[i].sample = (int32_t)entry - 1;
        else if (entry == 0 || positions[i].sample < 0)
            positions[i] = NO_POSITION;
        else
            positions[i].line = (int32_t)entry - 1;
    }
    return true;
}

bool glt_read(const GltReader *reader, Window window, const Cube *cube, Position *positions, Error *error)
{
    return read_axis(reader, SAMPLES, window, cube, positions, error) &&
           read_axis(reader, LINES, window, cube, positions, error);
}
