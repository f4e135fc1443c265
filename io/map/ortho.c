#include "io/map/ortho.h"

#include "base/parallel.h"
#include "io/common/file.h"

#include <math.h>

// A tile of the map crosses the scene at an angle, so it needs a short run from each of many lines. Only
// those runs are read, one after another into a buffer.
enum { TILE_PIXELS = 1 << 18, BUFFER_PIXELS = 3 << 17, MOST_LINES = 1 << 14 };
// Where the flight runs along the map's rows, a run is only as long as the tile is tall.
enum { WIDEST_TILE = 1 << 11 };

// What a tile needs of one line of the scores.
typedef struct {
    int32_t first, last; // samples; `last` is -1 for none
    int32_t place;       // in the buffer
} LineRun;

typedef struct {
    Bytes *file;
    float *buffer, *tile;
} GatherThread;

typedef struct {
    const Ortho *ortho;
    MapWriter writer;
    int thread_count;
    GatherThread *threads;
    int64_t shown;

    int64_t stride; // between the lines of the positions
    Window tile;
    int32_t *places;    // in the buffer, for each pixel of the tile; the first holds NaN
    int64_t top, lines; // of the runs
    LineRun *runs;
} Gathering;

static int64_t tile_pixels(const Glt *glt)
{
    return min64(TILE_PIXELS, glt->grid.lines * glt->grid.samples);
}

static int64_t buffer_pixels(const Glt *glt)
{
    return 1 + min64(BUFFER_PIXELS, 4 * tile_pixels(glt));
}

int64_t ortho_bytes(const Glt *glt, int threads)
{
    const int64_t pixels = tile_pixels(glt);
    return glt_reader_bytes(glt, pixels) + pixels * (int64_t)(sizeof(Position) + sizeof(int32_t)) +
           MOST_LINES * (int64_t)sizeof(LineRun) +
           threads * (pixels + buffer_pixels(glt)) * (int64_t)sizeof(float);
}

static bool gather_band(void *user, int thread, int64_t band, Error *error)
{
    const Gathering *gathering = user;
    const GatherThread *own = &gathering->threads[thread];

    // Runs that follow each other in the file are read by one call.
    int64_t start = 0, size = 0;
    char *to = (char *)(own->buffer + 1);
    for (int64_t i = 0; i < gathering->lines; i++) {
        const LineRun run = gathering->runs[i];
        if (run.last < 0)
            continue;
        const int64_t offset =
            temp_cube_offset(gathering->ortho->scores, gathering->top + i, run.first, band);
        if (offset != start + size) {
            if (size && !own->file->read(own->file, start, size, to, error))
                return false;
            to += size;
            start = offset;
            size = 0;
        }
        size += (run.last - run.first + 1) * (int64_t)sizeof(float);
    }
    if (size && !own->file->read(own->file, start, size, to, error))
        return false;
    own->buffer[0] = NAN;
    for (int64_t i = 0, pixels = gathering->tile.lines * gathering->tile.samples; i < pixels; i++)
        own->tile[i] = own->buffer[gathering->places[i]];
    return gathering->writer.write(gathering->writer.user, band, gathering->tile, own->tile, error);
}

// Returns false if the runs do not fit in the buffer.
static bool find_runs(Gathering *gathering, Window tile, const Position *positions)
{
    int64_t top = MAX_SIDE, bottom = -1;
    for (int64_t y = 0; y < tile.lines; y++)
        for (const Position *at = positions + y * gathering->stride, *end = at + tile.samples; at < end; at++)
            if (at->line >= 0) {
                top = min64(top, at->line);
                bottom = max64(bottom, at->line);
            }
    gathering->top = top;
    gathering->lines = max64(0, bottom - top + 1);
    if (gathering->lines > MOST_LINES)
        return false;
    for (int64_t i = 0; i < gathering->lines; i++)
        gathering->runs[i] = (LineRun){.first = MAX_SIDE, .last = -1};
    for (int64_t y = 0; y < tile.lines; y++)
        for (const Position *at = positions + y * gathering->stride, *end = at + tile.samples; at < end; at++)
            if (at->line >= 0) {
                LineRun *run = &gathering->runs[at->line - top];
                run->first = (int32_t)min64(run->first, at->sample);
                run->last = (int32_t)max64(run->last, at->sample);
            }
    int64_t place = 1;
    for (int64_t i = 0; i < gathering->lines; i++) {
        LineRun *run = &gathering->runs[i];
        run->place = (int32_t)place;
        place += run->last < 0 ? 0 : run->last - run->first + 1;
        if (place > buffer_pixels(gathering->ortho->glt))
            return false;
    }
    return true;
}

// Halves the tile until its runs fit. The longer side is cut, so that the runs stay long at any heading.
static bool gather_tile(Gathering *gathering, Window tile, const Position *positions, Error *error)
{
    if (!find_runs(gathering, tile, positions)) {
        Window halves[2];
        window_halve(tile, tile.lines >= tile.samples, halves);
        const int64_t skipped =
            (halves[1].line - tile.line) * gathering->stride + halves[1].sample - tile.sample;
        return gather_tile(gathering, halves[0], positions, error) &&
               gather_tile(gathering, halves[1], positions + skipped, error);
    }
    int32_t *place = gathering->places;
    for (int64_t y = 0; y < tile.lines; y++)
        for (const Position *at = positions + y * gathering->stride, *end = at + tile.samples; at < end;
             at++) {
            const LineRun *run = at->line < 0 ? NULL : &gathering->runs[at->line - gathering->top];
            *place++ = run ? run->place + at->sample - run->first : 0;
            gathering->shown += run != NULL;
        }
    gathering->tile = tile;
    return parallel_for(gathering->thread_count, gathering->ortho->scores->bands, gather_band, gathering,
                        error);
}

static bool gather_tiles(Gathering *gathering, const GltReader *table, Position *positions, Error *error)
{
    const Ortho *ortho = gathering->ortho;
    const MapGrid *map = &ortho->glt->grid;
    const int64_t samples = min64(map->samples, max64(WIDEST_TILE, TILE_PIXELS / map->lines)),
                  lines = TILE_PIXELS / samples;
    for (int64_t top = 0; top < map->lines; top += lines)
        for (int64_t left = 0; left < map->samples; left += samples) {
            const Window tile = {top, min64(lines, map->lines - top), left,
                                 min64(samples, map->samples - left)};
            if (!glt_read(table, tile, ortho->cube, positions, error))
                return false;
            for (int64_t i = 0; i < tile.lines * tile.samples; i++)
                if (!window_holds(ortho->scores->window, positions[i].line, positions[i].sample))
                    positions[i] = NO_POSITION;
            gathering->stride = tile.samples;
            if (!gather_tile(gathering, tile, positions, error))
                return false;
        }
    return true;
}

bool ortho_gather(const Ortho *ortho, MapWriter writer, int threads, int64_t *shown, Error *error)
{
    const int64_t pixels = tile_pixels(ortho->glt);
    Arena arena = {0};
    Gathering gathering = {.ortho = ortho,
                           .writer = writer,
                           .thread_count = (int)min64(threads, ortho->scores->bands),
                           .threads = arena_alloc(&arena, threads, sizeof(GatherThread), error),
                           .places = arena_alloc(&arena, pixels, sizeof(int32_t), error),
                           .runs = arena_alloc(&arena, MOST_LINES, sizeof(LineRun), error)};
    Position *positions = arena_alloc(&arena, pixels, sizeof *positions, error);
    for (int i = 0; !error->status && i < gathering.thread_count; i++)
        gathering.threads[i] =
            (GatherThread){.file = file_open(staged_alias(ortho->scores->file), error),
                           .buffer = arena_alloc(&arena, buffer_pixels(ortho->glt), sizeof(float), error),
                           .tile = arena_alloc(&arena, pixels, sizeof(float), error)};
    GltReader table = {0};
    if (!error->status && glt_reader_open(&table, ortho->glt, pixels, &arena, error))
        gather_tiles(&gathering, &table, positions, error);
    glt_reader_close(&table);
    for (int i = 0; gathering.threads && i < threads; i++)
        if (gathering.threads[i].file)
            gathering.threads[i].file->close(gathering.threads[i].file);
    arena_free(&arena);
    *shown = gathering.shown;
    return !error->status;
}
