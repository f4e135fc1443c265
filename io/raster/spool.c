#include "io/raster/spool.h"

#include "io/common/raw.h"

typedef struct {
    Source source;
    Arena arena;
    Staged *file;
    RawLayout layout;
} Spool;

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    const Spool *spool = (const Spool *)source;
    Bytes *bytes = file_open(staged_alias(spool->file), error);
    return bytes ? raw_open(&source->cube, &spool->layout, bytes, bands, band_count, error) : NULL;
}

static void close_spool(Source *source)
{
    Spool *spool = (Spool *)source;
    staged_close(spool->file);
    arena_free(&spool->arena);
}

Source *spool_open(const Cube *origin, int64_t lines, int64_t samples, SampleType type, Plane *plane,
                   Error *error)
{
    Arena arena = {0};
    Spool *spool = arena_alloc(&arena, 1, sizeof *spool, error);
    if (!spool)
        return NULL;
    Cube cube = {.path = origin->path,
                 .files = origin->files,
                 .file_count = origin->file_count,
                 .format = origin->format,
                 .lines = lines,
                 .samples = samples,
                 .bands = 1,
                 .type = type,
                 .warnings = origin->warnings,
                 .warning_count = origin->warning_count,
                 .chunk_lines = 1,
                 .chunk_samples = 1};
    cube.reader_bytes = raw_reader_bytes(&cube);
    *spool = (Spool){.source = {.cube = cube, .open_reader = open_reader, .close = close_spool},
                     .arena = arena,
                     .file = staged_open_temporary(error),
                     .layout.end = lines * samples * type_bytes(type)};
    *plane = (Plane){spool->file, {0, lines, 0, samples}, 0, type_bytes(type)};
    if (spool->file && staged_reserve(spool->file, spool->layout.end, error))
        return &spool->source;
    close_spool(&spool->source);
    return NULL;
}
