// Lists the pixels of a block that count, by group. Every back end sees only this list, so they cannot
// disagree.
#pragma once

#include "core/backend.h"
#include "core/counts.h"
#include "stream/fill_probe.h"
#include "stream/invalid.h"
#include "stream/selection.h"

// One thread's working space.
typedef struct {
    Validity validity;
    int64_t line_step, sample_step; // to the neighbour, for differences
    bool lists_halo;                // as well as the block's own pixels
    FillProbe probe;
    int64_t group_count;

    int32_t *groups;    // the caller sets each pixel's group, or NOT_CHOSEN
    PixelCounts counts; // of the last block alone

    // These three are for each band, and NULL unless some bands are bad. A bad band is patchy in a block if
    // it is invalid in only some of the pixels.
    bool *bad, *patchy;
    int64_t *tally;
    uint16_t *invalid; // for each pixel: in how many bands it is invalid
    uint8_t *partial;  // for each pixel: whether that is only some of them; it also serves as scratch
    uint32_t *places;  // for each group: where its next pixel is listed; all 0 between blocks
    int32_t *present;  // the groups that the block has
    Run *runs;
} Screen;

int64_t screen_bytes(int64_t block_pixels, int64_t bands, int64_t groups);
bool screen_init(Screen *screen, const Selection *selection, const Task *task, int64_t block_pixels,
                 Arena *arena, Error *error);

// Notes the invalid values in some lines of a block, which start at its pixel `first`.
void screen_lines(const Screen *screen, const Slab *lines, int64_t first);

// After that, makes the pixels at which `partial` is 0 invalid in every band. The caller has read a mask into
// it.
void screen_apply_mask(const Screen *screen, int64_t pixels);

// Gives a screen for another task the groups and the invalid values that `from` has noted.
void screen_copy_lines(const Screen *screen, const Screen *from, int64_t pixels);

// Lists a block's pixels, once all its lines are noted. `slab` holds the window `read`, which contains
// block->window. Fills in the rest of `block`, and `pixels`.
void screen_block(Screen *screen, const Slab *slab, Window read, uint32_t *pixels, Block *block);
