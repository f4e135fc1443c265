#include "io/source.h"

#include "base/hash.h"
#include "io/common/gdal_module.h"
#include "io/common/input_format.h"
#include "io/common/metadata.h"
#include "io/common/spill.h"
#include "io/common/transposed.h"
#include "io/envi/alpha.h"
#include "io/envi/envi.h"
#include "io/envi/sidecars.h"
#include "io/hcs/format.h"
#include "io/npy/npy.h"

#include <string.h>

enum { PIECES = 16, PIECE_BYTES = 4096, PROBED_PIXELS = 5 };

static void close_source(Source *source)
{
    FileSource *opened = (FileSource *)source;
    spill_release(opened);
    if (opened->release)
        opened->release(opened);
    if (opened->mask_file)
        opened->mask_file->close(opened->mask_file);
    const GdalCalls *gdal = opened->remote ? gdal_load(source->cube.path, &(Error){0}) : NULL;
    if (gdal)
        gdal->remote_release(opened->remote);
    arena_free(&opened->arena);
}

static bool check_hints(FileSource *opened, const SourceHints *hints, Error *error)
{
    Cube *cube = &opened->source.cube;
    const bool has_axes = strcmp(cube->format, NPY_FORMAT) == 0;
    const bool unused = hints->variable || (hints->band_axis && !has_axes);
    if (cube->variable || hints->layer || !unused)
        return true;
    const char *text =
        arena_format(&opened->arena, error, "%s: is %s, so %s not apply to it", cube->path, cube->format,
                     has_axes ? "⟦--variable⟧ does" : "⟦--variable⟧ and ⟦--band-axis⟧ do");
    return add_warning(cube, text, &opened->arena, error);
}

static bool read_through_gdal(FileSource *opened, Error *error)
{
    const GdalCalls *gdal = gdal_load(opened->source.cube.path, error);
    if (gdal)
        gdal->take_over_envi(opened);
    return gdal != NULL;
}

static bool has_envi_header(const FileSource *opened)
{
    return opened->pair->header != NULL;
}

static bool open_envi(FileSource *opened, Error *error)
{
    const SourceHints *hints = &opened->hints;
    if (!envi_open(opened, error) || !sidecar_aux_xml(&opened->source.cube, &opened->arena, error))
        return false;
    if (!alpha_find_by_values(&opened->source, &opened->arena, error))
        return false;
    if (hints->through_gdal && !read_through_gdal(opened, error))
        return false;
    return hints->layer || hints->pixels_only || sidecar_mask(opened, error);
}

static bool open_by_gdal(FileSource *opened, Error *error)
{
    Cube *cube = &opened->source.cube;
    const GdalCalls *gdal = gdal_load(cube->path, error);
    if (!gdal || !gdal->open_container(opened, error))
        return false;
    const bool wants_header = is_tiff(opened->start) && !opened->hints.layer && !opened->hints.pixels_only;
    return !wants_header || sidecar_header(cube, &opened->arena, error);
}

// The formats that need GDAL have a table of their own, in io/gdal/array/container.c.
static const InputFormat formats[] = {
    {.probe = has_envi_header, .open = open_envi},
    {.magic = NPY_MAGIC, .open = npy_open},
    {.magic = SUMS_MAGIC,
     .refusal = "holds saved sums, not pixels; give it to hsicov merge, hsicov info or ⟦--stats⟧"},
    {.extension = ".npy", .refusal = "does not start as a .npy file does; write it with numpy.save"},
    {.extension = ".npz", .refusal = "is a zip archive of arrays; unzip it, and name one .npy file"},
    {.open = open_by_gdal},
};

static bool read_start(FileSource *opened, Error *error)
{
    const char *path = opened->pair->data;
    FileFacts facts;
    opened->indirect = !has_envi_header(opened) && file_is_folder(path);
    return opened->indirect ||
           (file_require(path, &facts, error) &&
            file_read_once(path, 0, min64(facts.size, START_BYTES), opened->start, error));
}

static bool open_format(FileSource *opened, const char *path, Error *error)
{
    Pair *pair = arena_alloc(&opened->arena, 1, sizeof *pair, error);
    if (!pair || !pair_find(path, pair, &opened->arena, error))
        return false;
    const GdalCalls *gdal = file_is_virtual(pair->data) ? gdal_load(pair->data, &(Error){0}) : NULL;
    opened->remote = gdal ? gdal->remote_keep(pair->data) : NULL;
    opened->pair = pair;
    opened->source.cube = (Cube){.path = pair->header_named ? pair->header : pair->data,
                                 .name = pair->name,
                                 .scale_factor = 1,
                                 .chunk_lines = 1,
                                 .chunk_samples = 1};
    return read_start(opened, error) && input_format_open(formats, COUNT_OF(formats), opened, error);
}

// A stream is slow to go back in, so it is spilled where it will be read out of order: as a layer, or in
// windows that overlap.
static bool spill_if_stream(FileSource *opened, const SourceHints *hints, Error *error)
{
    const Cube *cube = &opened->source.cube;
    const bool archived = strstr(cube->path, "/vsigzip/") || strstr(cube->path, "/vsizip/");
    if (!(hints->layer || hints->overlaps) || opened->spill || !(cube->sequential || archived))
        return true;
    return spill_install(opened, (SpillRules){.in_order = true}, error);
}

Source *source_open(const char *path, const SourceHints *hints, Error *error)
{
    static const SourceHints no_hints = {0};
    Arena arena = {0};
    FileSource *opened = arena_alloc(&arena, 1, sizeof *opened, error);
    if (!opened)
        return NULL;
    opened->arena = arena;
    opened->source.close = close_source;
    opened->open_member = source_open;
    hints = hints ? hints : &no_hints;
    opened->hints = *hints;
    const bool ok = open_format(opened, path, error) && check_hints(opened, hints, error) &&
                    spill_if_stream(opened, hints, error);
    if (visit_conclude(error) && ok)
        return opened->transposed && !hints->as_stored ? transposed_open(opened, error) : &opened->source;
    close_source(&opened->source);
    return NULL;
}

bool source_names(const char *path, SourceNames *names, Arena *arena, Error *error)
{
    Pair pair;
    Error problem = {0};
    // A server's failure is left for the opening of this cube to find, so that the rest of a batch goes on.
    Visit glance = {.whole = visit_current()}, *before = visit_enter(&glance);
    pair_find(path, &pair, arena, &problem);
    visit_enter(before);
    visit_clear(&glance);
    if (!pair.name || problem.status == STATUS_MEMORY)
        return FAIL(error, STATUS_MEMORY, "%s: out of memory", path);
    const char *const files[] = {pair.data, pair.header};
    *names =
        (SourceNames){pair.name, arena_copy(arena, files, 2, sizeof files[0], error), pair.header ? 2 : 1};
    return names->files != NULL;
}

bool source_georeference(const Source *source, Georeference *georeference, Arena *arena, Error *error)
{
    const FileSource *opened = (const FileSource *)source;
    *georeference = source->cube.place ? *source->cube.place : (Georeference){0};
    return !source->cube.file_count || !opened->georeference ||
           opened->georeference(opened, georeference, arena, error);
}

static bool hash_file(const char *path, uint64_t *hash, Error *error)
{
    FileFacts facts;
    Bytes *file = file_require(path, &facts, error) ? file_open(path, error) : NULL;
    if (!file)
        return false;
    *hash = hash_number(*hash, facts.size);
    const int64_t count = min64(PIECES, divide_up(facts.size, PIECE_BYTES)),
                  size = min64(facts.size, PIECE_BYTES);
    const int64_t last = facts.size - size, step = divide_up(last, max64(count - 1, 1));
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        char piece[PIECE_BYTES] = {0};
        ok = file->read(file, min64(i * step, last), size, piece, error);
        *hash = hash_bytes(*hash, piece, (size_t)size);
    }
    file->close(file);
    return ok;
}

// Hashes a few pixels along the diagonal. It is for a Zarr store, and for a VRT, whose own text changes with
// the paths in it.
static bool hash_pixels(const Source *source, uint64_t *hash, Error *error)
{
    const Cube *cube = &source->cube;
    const int64_t band = cube->bands / 2;
    *hash = hash_number(*hash, cube->lines);
    *hash = hash_number(*hash, cube->samples);
    *hash = hash_number(*hash, cube->bands);
    Reader *reader = source->open_reader(source, &band, 1, error);
    bool ok = reader != NULL;
    for (int64_t i = 1; ok && i <= PROBED_PIXELS; i++) {
        const int64_t sample = cube->samples * i / (PROBED_PIXELS + 1);
        const Window window = {cube->lines * i / (PROBED_PIXELS + 1), 1, sample,
                               min64(64, cube->samples - sample)};
        uint64_t values[64] = {0};
        ok = reader->read(reader, window, values, error);
        *hash = hash_bytes(*hash, values, sizeof values);
    }
    if (reader)
        reader->close(reader);
    return ok;
}

bool source_fingerprint(const Source *source, uint64_t *fingerprint, Error *error)
{
    *fingerprint = HASH_START;
    return ((const FileSource *)source)->indirect ? hash_pixels(source, fingerprint, error)
                                                  : hash_file(source->cube.files[0], fingerprint, error);
}
