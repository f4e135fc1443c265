#include "io/gdal/array/joined.h"

#include "io/common/brick.h"
#include "io/common/metadata.h"
#include "io/common/scratch.h"
#include "io/common/spill.h"
#include "io/gdal/products.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS = 2 };

typedef struct {
    Source *parts[PARTS];
} Joined;

typedef struct {
    Reader reader;
    const Cube *cube;
    Reader *parts[PARTS]; // NULL for one with no chosen band
    int64_t band_counts[PARTS];
    Scratch scratch;
    int64_t bands[]; // each counted within its part
} JoinedReader;

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    JoinedReader *self = (JoinedReader *)reader;
    const Brick whole = {values, window, self->band_counts[0] + self->band_counts[1]};
    const int64_t bytes = window.lines * window.samples * whole.bands * type_bytes(self->cube->type);
    if (!scratch_reserve(&self->scratch, bytes, self->cube->path, error))
        return false;
    for (int i = 0; i < PARTS; i++) {
        const Brick part = {self->scratch.data, window, self->band_counts[i]};
        if (!self->parts[i])
            continue;
        if (!self->parts[i]->read(self->parts[i], window, part.values, error))
            return false;
        brick_copy(self->cube, whole, i * self->band_counts[0], part, 0, part.bands);
    }
    return true;
}

static void close_reader(Reader *reader)
{
    JoinedReader *self = (JoinedReader *)reader;
    for (int i = 0; i < PARTS; i++)
        if (self->parts[i])
            self->parts[i]->close(self->parts[i]);
    free(self->scratch.data);
    free(self);
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const Joined *joined = ((const FileSource *)source)->format;
    Source *const *parts = joined->parts;
    JoinedReader *self =
        reader_alloc(sizeof *self + (size_t)band_count * sizeof *bands, source->cube.path, error);
    if (!self)
        return NULL;
    const int64_t split = lower_bound(bands, band_count, parts[0]->cube.bands);
    *self = (JoinedReader){
        {read_window, close_reader, NULL}, &source->cube, .band_counts = {split, band_count - split}};
    for (int64_t i = 0; i < band_count; i++)
        self->bands[i] = i < split ? bands[i] : bands[i] - parts[0]->cube.bands;
    for (int i = 0; i < PARTS; i++) {
        if (!self->band_counts[i])
            continue;
        self->parts[i] =
            parts[i]->open_reader(parts[i], self->bands + i * split, self->band_counts[i], error);
        if (!self->parts[i]) {
            close_reader(&self->reader);
            return NULL;
        }
    }
    return &self->reader;
}

static bool get_georeference(const FileSource *opened, Georeference *georeference, Arena *arena, Error *error)
{
    const FileSource *first = (const FileSource *)((const Joined *)opened->format)->parts[0];
    return first->georeference(first, georeference, arena, error);
}

static void release(FileSource *opened)
{
    const Joined *joined = opened->format;
    for (int i = 0; i < PARTS; i++)
        if (joined->parts[i])
            joined->parts[i]->close(joined->parts[i]);
}

// Each part keeps its own scale factor in its gains and offsets.
static bool join_lists(const Cube *const parts[PARTS], Cube *cube, Arena *arena, Error *error)
{
    double *lists = arena_alloc(arena, 4 * cube->bands, sizeof *lists, error);
    bool *good = arena_alloc(arena, cube->bands, sizeof *good, error);
    if (!lists || !good)
        return false;
    double *wavelengths = lists, *fwhm = lists + cube->bands;
    double *gains = lists + 2 * cube->bands, *offsets = lists + 3 * cube->bands;
    for (int64_t band = 0; band < cube->bands; band++) {
        const Cube *part = parts[band >= parts[0]->bands];
        const int64_t own = part == parts[0] ? band : band - parts[0]->bands;
        wavelengths[band] = part->wavelengths ? part->wavelengths[own] : 0;
        fwhm[band] = part->fwhm ? part->fwhm[own] : 0;
        const BandScaling scaling = cube_scaling(part, own);
        gains[band] = scaling.gain / scaling.factor;
        offsets[band] = scaling.offset / scaling.factor;
        good[band] = !part->good || part->good[own];
    }
    const bool scaled = cube_has_scaling(parts[0]) && cube_has_scaling(parts[1]);
    cube->wavelengths = parts[0]->wavelengths && parts[1]->wavelengths ? wavelengths : NULL;
    cube->fwhm = parts[0]->fwhm && parts[1]->fwhm ? fwhm : NULL;
    cube->good = parts[0]->good || parts[1]->good ? good : NULL;
    cube->gains = scaled ? gains : NULL;
    cube->offsets = scaled ? offsets : NULL;
    cube->scale_factor = 1;
    if (!cube->unusable.wavelengths)
        cube->unusable.wavelengths = parts[1]->unusable.wavelengths;
    if (!cube->unusable.scaling)
        cube->unusable.scaling = parts[1]->unusable.scaling;
    return true;
}

static bool describe(FileSource *opened, const Joined *joined, Error *error)
{
    Cube *cube = &opened->source.cube;
    const Cube *first = &joined->parts[0]->cube, *second = &joined->parts[1]->cube;
    if (first->lines != second->lines || first->samples != second->samples || first->type != second->type)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: %s and %s differ in size or type; give ⟦--variable⟧ one of them", cube->path,
                    first->variable, second->variable);
    cube->variable =
        arena_format(&opened->arena, error, "%s + %s", first->variable, strrchr(second->variable, '/') + 1);
    cube->bands += second->bands;
    cube->spills &= second->spills;
    cube->sequential |= second->sequential;
    cube->reader_bytes += second->reader_bytes;
    cube->window_copies = max64(first->window_copies, second->window_copies) + 1;
    if (!cube->variable || !check_limits(cube, cube->path, error))
        return false;
    return join_lists((const Cube *const[]){first, second}, cube, &opened->arena, error);
}

bool join_partner(FileSource *opened, Error *error)
{
    const Cube *cube = &opened->source.cube;
    int rank = 0;
    const Product *product = cube->product ? product_match(NULL, cube->variable, &rank) : NULL;
    if (!product || !product->partner || opened->hints.variable || opened->hints.layer)
        return true;
    const int group = (int)(strrchr(cube->variable, '/') - cube->variable);
    SourceHints hints = opened->hints;
    hints.as_stored = true; // The joined cube is transposed as a whole.
    hints.variable = arena_format(&opened->arena, error, "%.*s/%s", group, cube->variable, product->partner);
    Joined *joined = arena_alloc(&opened->arena, 1, sizeof *joined, error);
    if (!hints.variable || !joined)
        return false;
    Error problem = {0};
    joined->parts[1] = opened->open_member(cube->path, &hints, &problem);
    if (!joined->parts[1]) // an extract may have only the first
        return problem.status == STATUS_OPTIONS || FAIL(error, problem.status, "%s", problem.text);

    // The first part becomes a source of its own.
    spill_release(opened);
    opened->release(opened);
    opened->format = joined;
    opened->release = release;
    opened->georeference = get_georeference;
    opened->source.open_reader = open_reader;
    hints.variable = cube->variable;
    joined->parts[0] = opened->open_member(cube->path, &hints, error);
    return joined->parts[0] && describe(opened, joined, error);
}
