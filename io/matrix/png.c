// Draws the correlation as a heat map with a palette. Groups are tiles, in rows from the top left.
#include "io/picture/png.h"
#include "base/numbers.h"
#include "io/matrix/writer.h"
#include "io/picture/palette.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LEVELS = 253, INDEX_NAN = LEVELS, INDEX_GUTTER, COLOURS };
enum { LEAST_SIDE = 512, MOST_SIDE = 16384, GUTTER = 4 };

typedef struct {
    int64_t zoom, tile, columns, width, height; // `tile` is a matrix's side, in pixels
    uint8_t *tile_row;                          // one row of tiles
    Png *png;
} HeatMap;

static Png *start_file(MatrixFile *out, const HeatMap *map, Error *error)
{
    uint8_t colours[COLOURS][3];
    palette_spread(&correlation_palette, LEVELS, (uint8_t *)colours);
    memset(colours[INDEX_NAN], PALETTE_GREY, 3);
    memset(colours[INDEX_GUTTER], 0, 3); // white would mean a correlation of 0
    const PngLayout layout = {
        .width = map->width, .height = map->height, .palette = (uint8_t *)colours, .colours = COLOURS};
    return png_start(out->file, &layout, out->arena, error);
}

static bool png_begin(MatrixFile *out, Error *error)
{
    const int64_t bands = out->heading->bands, groups = out->heading->groups;
    HeatMap *map = arena_alloc(out->arena, 1, sizeof *map, error);
    out->state = map;
    if (!map)
        return false;
    map->columns = (int64_t)ceil(sqrt((double)groups));
    map->zoom = divide_up(LEAST_SIDE, map->columns * bands);
    map->tile = map->zoom * bands;
    map->width = map->columns * (map->tile + GUTTER) - GUTTER;
    map->height = divide_up(groups, map->columns) * (map->tile + GUTTER) - GUTTER;
    if (map->width > MOST_SIDE)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: %" PRId64 " groups of %" PRId64
                    " bands make a picture over %d pixels wide; use fewer groups or ⟦--bands⟧, or write .npy",
                    out->path, groups, bands, MOST_SIDE);
    map->tile_row = arena_alloc(out->arena, map->tile + GUTTER, (size_t)map->width, error);
    if (map->tile_row)
        map->png = start_file(out, map, error);
    return map->png;
}

static int index_of(double correlation)
{
    return isnan(correlation) ? INDEX_NAN
                              : (int)lround((fmax(-1, fmin(1, correlation)) + 1) / 2 * (LEVELS - 1));
}

static void png_add(MatrixFile *out)
{
    HeatMap *map = out->state;
    const int64_t bands = out->heading->bands, column = out->group % map->columns;
    const int64_t zoom = map->zoom;
    if (column == 0)
        memset(map->tile_row, INDEX_GUTTER, (size_t)((map->tile + GUTTER) * map->width));
    for (int64_t y = 0; y < map->tile; y++) {
        uint8_t *line = map->tile_row + y * map->width + column * (map->tile + GUTTER);
        for (int64_t band = 0; band < bands; band++)
            memset(line + band * zoom, index_of(out->diagnosis->correlation[y / zoom * bands + band]),
                   (size_t)zoom);
    }
    const bool last = out->group + 1 == out->heading->groups;
    if (!last && column + 1 < map->columns)
        return;
    for (int64_t y = 0; y < map->tile + (last ? 0 : GUTTER); y++)
        png_put_line(map->png, map->tile_row + y * map->width);
}

const MatrixWriter png_writer = {.begin = png_begin, .add = png_add};
