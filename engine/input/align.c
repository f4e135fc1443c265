#include "engine/input/align.h"

#include "io/common/temp_cube.h"

enum { TILE_LINES = 128, TILE_SAMPLES = 1024, PROBED_LINES = 32 };

typedef struct {
    const Layer *layer;
    GridMapping *mapping;
    Window bounds;
    Aligned *aligned;
    TempCube *copy;
    LayerReader reader;
    int64_t capacity; // of the reader, in pixels

    Window tile;
    Position *positions; // in the layer, of each pixel of the tile
    void *values;
} Aligner;

static bool line_is_identity(GridMapping *mapping, int64_t line, int64_t samples)
{
    Position positions[TILE_SAMPLES];
    for (int64_t left = 0; left < samples; left += TILE_SAMPLES) {
        const int64_t count = min64(TILE_SAMPLES, samples - left);
        mapping->find(mapping, line, left, count, positions);
        for (int64_t i = 0; i < count; i++)
            if (positions[i].line != line || positions[i].sample != left + i)
                return false;
    }
    return true;
}

// A mapping is smooth, so it is enough to probe a few lines between the first and the last.
bool mapping_is_identity(GridMapping *mapping, const Cube *cube)
{
    for (int64_t i = 0; i <= PROBED_LINES; i++)
        if (!line_is_identity(mapping, (cube->lines - 1) * i / PROBED_LINES, cube->samples))
            return false;
    return true;
}

static int64_t index_in_tile(const Aligner *aligner, int64_t line, int64_t sample)
{
    const Window tile = aligner->tile;
    return (line - tile.line) * tile.samples + sample - tile.sample;
}

static void store(const Aligner *aligner, int64_t line, int64_t sample, Position position)
{
    const bool covered = position.line >= 0;
    const double value = covered ? layer_value(&aligner->reader, position.line, position.sample)
                                 : layer_excludes(aligner->layer);
    const int64_t index = index_in_tile(aligner, line, sample);
    if (aligner->layer->role == LAYER_CLASSES)
        ((double *)aligner->values)[index] = value;
    else
        ((uint8_t *)aligner->values)[index] = (uint8_t)value;
    const bool counts = covered && window_holds(aligner->bounds, line, sample);
    aligner->aligned->covered += counts;
    aligner->aligned->marked += counts && value != 0;
}

// Returns the window of the layer that lies under a part of the tile. It is empty if the layer does not cover
// that part.
static Window window_under(const Aligner *aligner, Window part)
{
    int64_t top = MAX_SIDE, bottom = -1, left = MAX_SIDE, right = -1;
    for (int64_t line = part.line; line < part.line + part.lines; line++) {
        const Position *positions = aligner->positions + index_in_tile(aligner, line, part.sample);
        for (int64_t i = 0; i < part.samples; i++) {
            if (positions[i].line < 0)
                continue;
            top = min64(top, positions[i].line);
            bottom = max64(bottom, positions[i].line);
            left = min64(left, positions[i].sample);
            right = max64(right, positions[i].sample);
        }
    }
    return bottom < 0 ? (Window){0} : (Window){top, bottom - top + 1, left, right - left + 1};
}

// Halves the part until the layer's window under it fits in memory. Files are read fastest along their lines,
// so the part's lines are halved first, unless the layer is rotated so far that this would not help.
static bool fill_part(Aligner *aligner, Window part, Error *error)
{
    const Window needed = window_under(aligner, part);
    if (needed.lines * needed.samples > aligner->capacity) {
        const Window under_first_line =
            window_under(aligner, (Window){part.line, 1, part.sample, part.samples});
        const bool by_lines =
            part.samples == 1 || (part.lines > 1 && 2 * under_first_line.lines <= needed.lines);
        Window halves[2];
        window_halve(part, by_lines, halves);
        return fill_part(aligner, halves[0], error) && fill_part(aligner, halves[1], error);
    }
    if (needed.lines && !layer_fetch(&aligner->reader, needed, error))
        return false;
    for (int64_t line = part.line; line < part.line + part.lines; line++)
        for (int64_t sample = part.sample; sample < part.sample + part.samples; sample++)
            store(aligner, line, sample, aligner->positions[index_in_tile(aligner, line, sample)]);
    return true;
}

static void find_positions(const Aligner *aligner)
{
    const Window tile = aligner->tile;
    for (int64_t line = tile.line; line < tile.line + tile.lines; line++) {
        Position *positions = aligner->positions + index_in_tile(aligner, line, tile.sample);
        if (aligner->mapping)
            aligner->mapping->find(aligner->mapping, line, tile.sample, tile.samples, positions);
        else
            for (int64_t i = 0; i < tile.samples; i++)
                positions[i] = (Position){(int32_t)line, (int32_t)(tile.sample + i)};
    }
}

// Each read of a vector file searches all its shapes, so it is read in windows of many tiles.
static bool fetch_ahead(Aligner *aligner, const Cube *cube, Error *error)
{
    const int64_t lines = aligner->capacity / cube->samples / TILE_LINES * TILE_LINES;
    if (aligner->mapping || !lines)
        return true;
    const int64_t top = aligner->tile.line / lines * lines;
    return layer_fetch(&aligner->reader, (Window){top, min64(lines, cube->lines - top), 0, cube->samples},
                       error);
}

static bool fill_tiles(Aligner *aligner, const Cube *cube, Error *error)
{
    for (int64_t top = 0; top < cube->lines; top += TILE_LINES)
        for (int64_t left = 0; left < cube->samples; left += TILE_SAMPLES) {
            aligner->tile = (Window){top, min64(TILE_LINES, cube->lines - top), left,
                                     min64(TILE_SAMPLES, cube->samples - left)};
            find_positions(aligner);
            if (!fetch_ahead(aligner, cube, error) || !fill_part(aligner, aligner->tile, error))
                return false;
            if (!temp_cube_write(aligner->copy, aligner->tile, aligner->values, error))
                return false;
        }
    return true;
}

// The copy replaces the layer, so it keeps the layer's name, files and warnings.
static TempCube *open_copy(const Cube *layer, const Cube *cube, SampleType type, Error *error)
{
    const Cube described = {.path = layer->path,
                            .files = layer->files,
                            .file_count = layer->file_count,
                            .format = layer->format,
                            .lines = cube->lines,
                            .samples = cube->samples,
                            .bands = 1,
                            .type = type,
                            .warnings = layer->warnings,
                            .warning_count = layer->warning_count};
    return temp_cube_open(&(TempLayout){described, {0, cube->lines, 0, cube->samples}, .bands = 1}, error);
}

bool layer_align(const Layer *layer, GridMapping *mapping, const Cube *cube, Window bounds, Aligned *aligned,
                 Error *error)
{
    const SampleType type = layer->role == LAYER_CLASSES ? TYPE_FLOAT64 : TYPE_UINT8;
    const int64_t tile_pixels = min64(TILE_LINES, cube->lines) * min64(TILE_SAMPLES, cube->samples);
    Arena arena = {0};
    Aligner aligner = {.layer = layer,
                       .mapping = mapping,
                       .bounds = bounds,
                       .aligned = aligned,
                       .copy = open_copy(&layer->source->cube, cube, type, error),
                       .capacity = layer_window_pixels(layer),
                       .positions = arena_alloc(&arena, tile_pixels, sizeof(Position), error),
                       .values = arena_alloc(&arena, tile_pixels, (size_t)type_bytes(type), error)};
    *aligned = (Aligned){.source = aligner.copy ? &aligner.copy->source : NULL,
                         .bytes = layer_reader_bytes(layer, aligner.capacity) +
                                  tile_pixels * ((int64_t)sizeof(Position) + type_bytes(type))};
    bool ok = !error->status && layer_open(&aligner.reader, layer, aligner.capacity, &arena, error);
    ok = ok && fill_tiles(&aligner, cube, error);
    layer_close(&aligner.reader);
    arena_free(&arena);
    return ok;
}
