#include "io/common/brick.h"

#include <string.h>

// One of the three nested loops of a copy. Steps are in bytes.
typedef struct {
    int64_t count, to_step, from_step;
} CopyLoop;

static char *corner(Brick brick, Strides strides, Window part, int64_t band, int64_t size)
{
    const int64_t line = part.line - brick.window.line, sample = part.sample - brick.window.sample;
    return brick.values + (line * strides.line + sample * strides.sample + band * strides.band) * size;
}

// The processor does not foresee short runs that lie far apart, so their cache lines are asked for early.
static void copy_runs(char *to, const char *from, CopyLoop loop, int64_t run)
{
    enum { LINE = 64, SHORT_RUN = 512, RUNS_AHEAD = 8 };
    for (int64_t i = 0; i < loop.count; i++, to += loop.to_step, from += loop.from_step) {
        for (int64_t at = 0; run <= SHORT_RUN && at < run + LINE; at += LINE)
            __builtin_prefetch(to + RUNS_AHEAD * loop.to_step + at, 1);
        memcpy(to, from, (size_t)run);
    }
}

void brick_copy(const Cube *cube, Brick to, int64_t to_band, Brick from, int64_t from_band, int64_t count)
{
    const int64_t size = type_bytes(cube->type);
    const Window part = window_intersection(to.window, from.window);
    const Strides out = dense_strides(cube->interleave, to.window, to.bands);
    const Strides in = dense_strides(cube->interleave, from.window, from.bands);
    const CopyLoop lines = {part.lines, out.line * size, in.line * size};
    const CopyLoop samples = {part.samples, out.sample * size, in.sample * size};
    const CopyLoop bands = {count, out.band * size, in.band * size};
    const CopyLoop orders[][3] = {[INTERLEAVE_BSQ] = {bands, lines, samples},
                                  [INTERLEAVE_BIL] = {lines, bands, samples},
                                  [INTERLEAVE_BIP] = {lines, samples, bands}};
    const CopyLoop outer = orders[cube->interleave][0];
    CopyLoop middle = orders[cube->interleave][1];
    int64_t run = orders[cube->interleave][2].count * size;
    if (middle.to_step == run && middle.from_step == run) {
        run *= middle.count;
        middle.count = 1;
    }
    char *target = corner(to, out, part, to_band, size);
    const char *origin = corner(from, in, part, from_band, size);
    for (int64_t i = 0; i < outer.count; i++)
        copy_runs(target + i * outer.to_step, origin + i * outer.from_step, middle, run);
}
