#include "io/envi/envi.h"

#include "base/paths.h"
#include "io/common/gdal_module.h"
#include "io/common/metadata.h"
#include "io/envi/gzip.h"
#include "io/envi/header_keys.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_DEFLATE_RATIO = 1032, MAX_MAP_BYTES = 9000 };

typedef struct {
    RawLayout layout;
    Archive archive;
    const char *map_keys; // tidy lines for GDAL
    const char *map_problem;
} Envi;

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const Envi *envi = ((const FileSource *)source)->format;
    const Cube *cube = &source->cube;
    Bytes *bytes = envi->layout.compressed
                       ? gzip_open(&envi->archive, cube, &envi->layout, bands, band_count, error)
                       : file_open(cube->files[0], error);
    return bytes ? raw_open(cube, &envi->layout, bytes, bands, band_count, error) : NULL;
}

static bool get_georeference(const FileSource *opened, Georeference *georeference, Arena *arena, Error *error)
{
    const Envi *envi = opened->format;
    if (envi->map_problem)
        return FAIL(error, STATUS_FILE, "%s", envi->map_problem);
    if (!*envi->map_keys)
        return true;
    if (!gdal_is_installed()) {
        georeference->unread_keys = arena_format(arena, error, "%s", envi->map_keys);
        return georeference->unread_keys != NULL;
    }
    const Cube *cube = &opened->source.cube;
    const GdalCalls *gdal = gdal_load(cube->path, error);
    return gdal && gdal->read_map_keys(cube, envi->map_keys, georeference, arena, error);
}

static const char *break_lines(const char *list, Arena *arena, Error *error)
{
    char *broken = arena_alloc(arena, 2 * (int64_t)strlen(list) + 1, 1, error);
    for (char *end = broken; end && *list; list++) {
        *end++ = *list;
        if (*list == ',')
            *end++ = '\n';
    }
    return broken;
}

static bool keep_map_keys(const Header *header, Envi *envi, Arena *arena, Error *error)
{
    Error problem = {0};
    envi->map_keys = "";
    for (Key key = KEY_MAP_INFO; key <= KEY_RPC_INFO; key++) {
        const char *value = NULL;
        if (!header_value(header, key, &value, &problem) || !value)
            continue;
        // GDAL silently stops at a line of 10,000 characters, so a list of numbers gets a line for each.
        const bool is_list = key >= KEY_GEO_POINTS;
        if (!is_list && strlen(value) > MAX_MAP_BYTES)
            header_refuse(header, key, &problem, "is over %d characters long; shorten it", MAX_MAP_BYTES);
        value = is_list ? break_lines(value, arena, error) : value;
        if (!value)
            return false;
        envi->map_keys = arena_format(arena, error, "%s%s = {%s}\n", envi->map_keys, key_names[key], value);
        if (!envi->map_keys)
            return false;
    }
    return keep_problem(&envi->map_problem, &problem, arena, error);
}

static bool is_library(const Header *header, const Cube *cube)
{
    const char *kind = header->entries[KEY_FILE_TYPE].value;
    const bool said = kind && strcasestr(kind, "spectral library");
    return cube->bands == 1 && (said || has_extension(cube->files[0], ".sli"));
}

// Each line of a spectral library is a spectrum, and its samples are the bands.
static bool lay_out_library(Cube *cube, Error *error)
{
    cube->bands = cube->samples;
    cube->samples = 1;
    cube->interleave = INTERLEAVE_BIP;
    return check_limits(cube, cube->path, error);
}

static bool describe(FileSource *opened, const Header *header, Error *error)
{
    Envi *envi = opened->format;
    if (!header_layout(header, &opened->source.cube, &envi->layout, error))
        return false;
    if (is_library(header, &opened->source.cube) && !lay_out_library(&opened->source.cube, error))
        return false;
    if (!header_metadata(header, &opened->source.cube, &opened->arena, error))
        return false;
    return keep_map_keys(header, envi, &opened->arena, error);
}

static bool read_header(FileSource *opened, const char *path, Error *error)
{
    Arena scratch = {0};
    Header header;
    const bool ok = header_read(path, &header, &scratch, error) && describe(opened, &header, error);
    arena_free(&scratch);
    return ok;
}

// Whether the bytes after the last pixel could be pixels that the header lacks. A wider type has room for
// more lines.
static bool may_be_more_pixels(const Cube *cube, int64_t extra)
{
    const int64_t size = type_bytes(cube->type);
    const int64_t line = cube->samples * cube->bands * size, column = cube->lines * cube->bands * size,
                  band = cube->lines * cube->samples * size;
    return extra >= line || extra % column == 0 || extra % band == 0;
}

static bool check_size(FileSource *opened, const Pair *pair, int64_t size, Error *error)
{
    const RawLayout *layout = opened->raw;
    if (size == layout->end)
        return true;
    const char *sizes = arena_format(
        &opened->arena, error, "%s: has %" PRId64 " bytes%s, but %s describes %" PRId64, pair->data, size,
        layout->compressed ? " once decompressed" : "", pair->header, layout->end);
    if (!sizes)
        return false;
    if (pair->doubtful)
        return FAIL(error, STATUS_FILE, "%s; check that the two belong together", sizes);
    if (size < layout->end)
        return FAIL(error, STATUS_FILE,
                    "%s; copy the file again, or correct the header's sizes and data type", sizes);
    const bool more_pixels = may_be_more_pixels(&opened->source.cube, size - layout->end);
    if (more_pixels && layout->compressed)
        return FAIL(
            error, STATUS_FILE,
            "%s: is truncated, or holds more than the %" PRId64
            " bytes that %s describes; copy the file again, or correct the header's sizes and data type",
            pair->data, layout->end, pair->header);
    if (more_pixels)
        return FAIL(error, STATUS_FILE,
                    "%s; correct the header's lines, samples, bands, data type or header offset", sizes);
    const char *warning =
        arena_format(&opened->arena, error,
                     "%s; the last %" PRId64 " bytes are left out, so check the header's sizes "
                     "and data type",
                     sizes, size - layout->end);
    return add_warning(&opened->source.cube, warning, &opened->arena, error);
}

static bool check_archive(FileSource *opened, const Pair *pair, int64_t size, Error *error)
{
    Envi *envi = opened->format;
    Cube *cube = &opened->source.cube;
    unsigned char tail[4];
    if (envi->layout.end / MAX_DEFLATE_RATIO > size)
        return FAIL(error, STATUS_FILE,
                    "%s: %" PRId64 " bytes of gzip cannot hold the %" PRId64
                    " that %s describes; copy the file again, or correct the header",
                    pair->data, size, envi->layout.end, pair->header);
    if (!file_read_once(pair->data, size - 4, 4, tail, error))
        return false;
    // The trailer's size is a hint: it wraps at 2^32, covers one member, and is noise in a truncated file.
    const int64_t trailer = tail[0] | tail[1] << 8 | tail[2] << 16 | (int64_t)tail[3] << 24;
    const bool longer = trailer > envi->layout.end && trailer / MAX_DEFLATE_RATIO <= size;
    envi->archive = (Archive){pair->data, size, longer ? trailer : envi->layout.end};
    cube->format = "ENVI (gzip)";
    cube->sequential = true;
    cube->reader_bytes += gzip_reader_bytes(cube);
    return check_size(opened, pair, envi->archive.stated_size, error);
}

bool envi_open(FileSource *opened, Error *error)
{
    const Pair *pair = opened->pair;
    Cube *cube = &opened->source.cube;
    Envi *envi = opened->format = arena_alloc(&opened->arena, 1, sizeof *envi, error);
    const char *const files[] = {pair->data, pair->header};
    cube->files = arena_copy(&opened->arena, files, 2, sizeof files[0], error);
    FileFacts facts;
    if (!envi || !cube->files || !file_require(pair->data, &facts, error))
        return false;

    Error problem = {0};
    const bool described = read_header(opened, pair->header, &problem);
    // Pixels may look like any signature, so one counts only where the size does not fit.
    const bool fits = described && facts.size == envi->layout.end;
    if (!fits && !pair->header_named && is_container(opened->start))
        return false;
    if (!described)
        return FAIL(error, problem.status, "%s", problem.text);
    if (!fits && envi->layout.offset == 0 && is_container(opened->start))
        return FAIL(error, STATUS_FILE, "%s: is not raw data; name it in place of %s", pair->data,
                    pair->header);

    opened->raw = &envi->layout;
    cube->file_count = 2;
    cube->format = "ENVI";
    cube->reader_bytes = raw_reader_bytes(cube);
    opened->source.open_reader = open_reader;
    opened->georeference = get_georeference;
    opened->map_keys = envi->map_keys;
    const bool said_compressed = envi->layout.compressed || has_extension(pair->data, ".gz");
    envi->layout.compressed = memcmp(opened->start, "\x1F\x8B\x08", 3) == 0 && (said_compressed || !fits);
    if (envi->layout.compressed)
        return check_archive(opened, pair, facts.size, error);
    if (said_compressed && !fits)
        return FAIL(error, STATUS_FILE, "%s: is marked as compressed, but is not gzip; decompress it",
                    pair->data);
    return check_size(opened, pair, facts.size, error);
}
