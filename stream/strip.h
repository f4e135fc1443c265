// A strip is some whole columns of a cube, in memory and transposed so that each column's pixels are
// adjacent. A column then needs one matrix and no further reading. The strip is also the work that fills it.
#pragma once

#include "stream/layers.h"
#include "stream/work.h"

typedef struct {
    Work work;
    Window window;   // that it holds
    char *values;    // [sample][line][band], in the cube's type
    int32_t *groups; // [sample][line]: as in the blocks' runs, or NOT_CHOSEN for a pixel that does not count
    int64_t bands, value_bytes;
} Strip;

// Returns a strip that has no room for pixels yet, which is enough to plan with.
Strip strip_of(int64_t bands, SampleType type);
int64_t strip_bytes(const Strip *strip, int64_t pixels);
bool strip_allocate(Strip *strip, int64_t pixels, Arena *arena, Error *error);
// Empties it, to be filled with `window`.
void strip_move(Strip *strip, Window window);

// The columns of `window` as a block of one run, which may be empty. `pixels` has room for all of them.
Block strip_block(const Strip *strip, Window window, int64_t live_bands, uint32_t *pixels, Run *run);
// Moves the kept bands of the block's pixels to the front, for a task that has only those.
void strip_keep_bands(const Strip *strip, const Block *block, const bool *kept_bands);
// Puts block->scores in their places in `raster`, which is of the strip's window, in BSQ order.
void strip_place_scores(const Strip *strip, const Block *block, int64_t outputs, float *raster);
