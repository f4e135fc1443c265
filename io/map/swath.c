#include "io/map/swath.h"

// A table skips some pixels of its swath. They take the place of the nearest that it names, within this
// reach.
enum { REACH = 3, UNNAMED = -2 };

typedef struct {
    GridMapping mapping;
    Arena arena;
    int64_t lines, samples;
    Position *positions; // for each pixel of the swath
} SwathMapping;

int64_t swath_mapping_bytes(const Glt *glt, const Cube *cube)
{
    return (cube->lines * cube->samples + 2 * glt->grid.samples) * (int64_t)sizeof(Position) +
           glt_reader_bytes(glt, glt->grid.samples);
}

static Position nearest_named(const SwathMapping *self, int64_t line, int64_t sample)
{
    Position nearest = NO_POSITION;
    int64_t least = INT64_MAX;
    for (int64_t y = max64(0, line - REACH); y <= min64(self->lines - 1, line + REACH); y++)
        for (int64_t x = max64(0, sample - REACH); x <= min64(self->samples - 1, sample + REACH); x++) {
            const int64_t distance = (y - line) * (y - line) + (x - sample) * (x - sample);
            if (distance < least && self->positions[y * self->samples + x].line != UNNAMED) {
                least = distance;
                nearest = self->positions[y * self->samples + x];
            }
        }
    return nearest;
}

static void find(GridMapping *mapping, int64_t line, int64_t sample, int64_t count, Position *positions)
{
    const SwathMapping *self = (const SwathMapping *)mapping;
    for (int64_t i = 0; i < count; i++) {
        const Position own = self->positions[line * self->samples + sample + i];
        positions[i] = own.line == UNNAMED ? nearest_named(self, line, sample + i) : own;
    }
}

static void close_mapping(GridMapping *mapping)
{
    arena_free(&((SwathMapping *)mapping)->arena);
}

static bool read_table(SwathMapping *self, const Glt *glt, const Cube *cube, GridMapping *onward,
                       Error *error)
{
    const int64_t samples = glt->grid.samples;
    GltReader reader = {0};
    Position *shown = arena_alloc(&self->arena, 2 * samples, sizeof *shown, error);
    bool ok = shown && glt_reader_open(&reader, glt, samples, &self->arena, error);
    for (int64_t line = 0; ok && line < glt->grid.lines; line++) {
        Position *targets = shown + samples;
        ok = glt_read(&reader, (Window){line, 1, 0, samples}, cube, shown, error);
        if (onward)
            onward->find(onward, line, 0, samples, targets);
        for (int64_t i = 0; ok && i < samples; i++)
            if (shown[i].line >= 0)
                self->positions[shown[i].line * self->samples + shown[i].sample] =
                    onward ? targets[i] : (Position){(int32_t)line, (int32_t)i};
    }
    glt_reader_close(&reader);
    return ok;
}

GridMapping *swath_mapping_open(const Glt *glt, const Cube *cube, GridMapping *onward, Error *error)
{
    Arena arena = {0};
    SwathMapping *self = arena_alloc(&arena, 1, sizeof *self, error);
    Position *positions = arena_alloc(&arena, cube->lines * cube->samples, sizeof *positions, error);
    if (!self || !positions) {
        arena_free(&arena);
        return NULL;
    }
    *self = (SwathMapping){{find, close_mapping}, arena, cube->lines, cube->samples, positions};
    for (int64_t i = 0; i < cube->lines * cube->samples; i++)
        positions[i].line = UNNAMED;
    if (read_table(self, glt, cube, onward, error))
        return &self->mapping;
    close_mapping(&self->mapping);
    return NULL;
}
