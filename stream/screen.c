#include "stream/screen.h"

#include "core/samples.h"

#include <stdlib.h>
#include <string.h>

// Where a block has fewer than one in so many of the groups, sorting those is quicker than looking at all.
enum { SPARSE_GROUPS = 64 };

int64_t screen_bytes(int64_t block_pixels, int64_t bands, int64_t groups)
{
    return block_pixels * (int64_t)(sizeof(int32_t) + sizeof(uint16_t) + sizeof(uint8_t)) +
           bands * 2 * COUNTS_BYTES_PER_BAND + groups * (int64_t)sizeof(uint32_t) +
           min64(groups, block_pixels) * (int64_t)(sizeof(Run) + sizeof(int32_t));
}

// Where all the bands are bad, there is no good one whose pixels they could cost.
static void find_bad_bands(Screen *screen, const Selection *selection, int64_t bands, Arena *arena,
                           Error *error)
{
    int64_t good = 0;
    for (int64_t band = 0; selection->good && band < bands; band++)
        good += selection->good[selection->bands[band]];
    if (good == 0 || good == bands)
        return;
    screen->bad = arena_alloc(arena, bands, sizeof *screen->bad, error);
    screen->patchy = arena_alloc(arena, bands, sizeof *screen->patchy, error);
    screen->tally = arena_alloc(arena, bands, sizeof *screen->tally, error);
    for (int64_t band = 0; screen->bad && band < bands; band++)
        screen->bad[band] = !selection->good[selection->bands[band]];
}

bool screen_init(Screen *screen, const Selection *selection, const Task *task, int64_t block_pixels,
                 Arena *arena, Error *error)
{
    const bool local = task->kind == TASK_LOCAL_RX;
    const int64_t groups = local ? LOCAL_GROUPS : selection->layers.groups,
                  most_runs = min64(groups, block_pixels);
    *screen = (Screen){.validity = selection->validity,
                       .lists_halo = local,
                       .probe = {.search = selection->fill_search, .bounds = selection->bounds},
                       .group_count = groups,
                       .groups = arena_alloc(arena, block_pixels, sizeof *screen->groups, error),
                       .invalid = arena_alloc(arena, block_pixels, sizeof *screen->invalid, error),
                       .partial = arena_alloc(arena, block_pixels, sizeof *screen->partial, error),
                       .places = arena_alloc(arena, groups, sizeof *screen->places, error),
                       .present = arena_alloc(arena, most_runs, sizeof *screen->present, error),
                       .runs = arena_alloc(arena, most_runs, sizeof *screen->runs, error)};
    screen->validity.bands = selection->bands;
    if (!task_has_scores(task))
        find_bad_bands(screen, selection, task->bands, arena, error);
    if (task->kind == TASK_SUM_DIFFERENCES) {
        screen->line_step = task->halo.below;
        screen->sample_step = task->halo.right - task->halo.left;
    }
    return !error->status && counts_init(&screen->counts, task->bands, arena, error);
}

// Finds the bands that are live in this block, and returns how many are not.
VECTORISED static int64_t find_live_bands(Screen *screen, const Slab *slab)
{
    PixelCounts *counts = &screen->counts;
    const int32_t *restrict groups = screen->groups;
    const uint16_t *restrict invalid = screen->invalid;
    uint8_t *restrict partial = screen->partial;
    const uint16_t bands = (uint16_t)slab->bands;
    int32_t seen = 0, partials = 0;
    for (int64_t i = 0, pixels = slab->lines * slab->samples; i < pixels; i++) {
        const bool any_valid = (groups[i] != NOT_CHOSEN) & (invalid[i] != bands);
        partial[i] = any_valid & (invalid[i] != 0);
        seen += any_valid;
        partials += partial[i];
    }
    // A fill border has no pixel that is only partly valid, and so needs no second look.
    if (partials)
        validity_by_band(&screen->validity, slab, partial, counts->invalid);
    counts->seen = seen;
    for (int64_t band = 0; band < bands; band++)
        counts->live[band] = counts->invalid[band] < seen;
    return bands - counts_live_bands(counts);
}

// Leaves a pixel's count of invalid values without those in patchy bands, and returns whether there are any.
// A bad band that is invalid in the whole block costs no pixel anyway, as it is dead there.
static bool discount_patchy_bands(const Screen *screen, const Slab *slab)
{
    const PixelCounts *counts = &screen->counts;
    bool any = false;
    for (int64_t band = 0; band < slab->bands; band++) {
        screen->patchy[band] = screen->bad[band] && counts->live[band] && counts->invalid[band];
        any |= screen->patchy[band];
    }
    if (any)
        validity_discount(&screen->validity, slab, screen->patchy, screen->partial, screen->invalid);
    return any;
}

// Counts, for each band, the invalid values in the pixels that are valid in every live good band.
static void tally_valid_pixels(const Screen *screen, const Slab *slab, int64_t dead_bands)
{
    for (int64_t i = 0; i < slab->lines * slab->samples; i++)
        screen->partial[i] = screen->groups[i] != NOT_CHOSEN && screen->invalid[i] == dead_bands;
    memset(screen->tally, 0, (size_t)slab->bands * sizeof *screen->tally);
    validity_by_band(&screen->validity, slab, screen->partial, screen->tally);
}

// Gives the bad bands their marks, and makes them live just if a good band is.
static void mark_bad_bands(const Screen *screen)
{
    const PixelCounts *counts = &screen->counts;
    bool any_good = false;
    for (int64_t band = 0; band < counts->bands; band++)
        any_good |= counts->live[band] && !screen->bad[band];
    for (int64_t band = 0; band < counts->bands; band++) {
        if (!screen->bad[band])
            continue;
        const bool spoilt = !counts->live[band] || (screen->patchy[band] && screen->tally[band]);
        counts->marks[band] = any_good && spoilt ? BAND_BAD | BAND_SPOILT : BAND_BAD;
        counts->live[band] = any_good;
        counts->invalid[band] = 0;
    }
}

// A halo helps to decide which bands are live, but its pixels are counted by the block that owns them.
static void uncount_halo(Screen *screen, const Slab *slab, Window read, Window owned)
{
    PixelCounts *counts = &screen->counts;
    bool recount = false;
    for (int64_t line = 0; line < read.lines; line++)
        for (int64_t sample = 0, i = line * read.samples; sample < read.samples; sample++, i++)
            if (!window_holds(owned, read.line + line, read.sample + sample)) {
                counts->seen -= screen->groups[i] != NOT_CHOSEN && screen->invalid[i] != slab->bands;
                recount |= screen->partial[i];
                screen->partial[i] = false;
            }
    if (!recount)
        return;
    memset(counts->invalid, 0, (size_t)slab->bands * sizeof *counts->invalid);
    validity_by_band(&screen->validity, slab, screen->partial, counts->invalid);
}

// Marks the pixels of `area` that do not count as NOT_CHOSEN. It runs forwards and each neighbour lies ahead,
// so a neighbour's group has not been changed yet. Returns how many had been chosen.
VECTORISED static int64_t reject_invalid(Screen *screen, Window area, int64_t width, int64_t dead_bands)
{
    const int64_t ahead = screen->line_step * width + screen->sample_step;
    const uint16_t *invalid = screen->invalid,
                   allowed = dead_bands < screen->counts.bands ? (uint16_t)dead_bands : UINT16_MAX;
    int32_t *groups = screen->groups;
    int64_t chosen = 0;
    for (int64_t line = 0; line < area.lines; line++)
        for (int64_t i = (area.line + line) * width + area.sample, end = i + area.samples; i < end; i++) {
            const bool paired = (groups[i] != NOT_CHOSEN) & (groups[i + ahead] == groups[i]);
            const bool counts = paired & (invalid[i] == allowed) & (invalid[i + ahead] == allowed);
            groups[i] = counts ? groups[i] : NOT_CHOSEN;
            chosen += paired;
        }
    return chosen;
}

// One group is the usual case, and needs no counting sort.
VECTORISED static void list_one_group(const Screen *screen, Window area, int64_t width, uint32_t *pixels,
                                      Block *block)
{
    const Strides strides = block->strides;
    int64_t count = 0;
    for (int64_t line = 0; line < area.lines; line++) {
        const int32_t *groups = screen->groups + line * width + area.sample;
        const uint32_t first = (uint32_t)(line * strides.line + area.sample * strides.sample),
                       step = (uint32_t)strides.sample, samples = (uint32_t)max64(area.samples, 0);
        uint32_t chosen = 0;
        for (uint32_t sample = 0; sample < samples; sample++)
            chosen += groups[sample] != NOT_CHOSEN;
        // Most lines are whole, and listing those needs no look at each pixel.
        if (chosen == samples) {
            for (uint32_t sample = 0; sample < samples; sample++)
                pixels[count + sample] = first + sample * step;
            count += samples;
            continue;
        }
        for (uint32_t sample = 0; sample < samples; sample++) {
            pixels[count] = first + sample * step;
            count += groups[sample] != NOT_CHOSEN;
        }
    }
    screen->runs[0] = (Run){0, 0, count};
    block->run_count = count > 0;
    block->pixel_count = count;
}

static int compare_groups(const void *first, const void *second)
{
    const int32_t a = *(const int32_t *)first, b = *(const int32_t *)second;
    return (a > b) - (a < b);
}

// Counts each group's pixels, lists the groups that have any in rising order, and returns how many those are.
static int64_t find_present_groups(const Screen *screen, Window area, int64_t width)
{
    int64_t count = 0;
    for (int64_t line = 0; line < area.lines; line++)
        for (int64_t i = line * width + area.sample, end = i + area.samples; i < end; i++) {
            const int32_t group = screen->groups[i];
            if (group != NOT_CHOSEN && screen->places[group]++ == 0)
                screen->present[count++] = group;
        }
    if (count * SPARSE_GROUPS < screen->group_count) {
        qsort(screen->present, (size_t)count, sizeof *screen->present, compare_groups);
        return count;
    }
    for (int32_t group = 0, listed = 0; listed < count; group++)
        if (screen->places[group])
            screen->present[listed++] = group;
    return count;
}

// A counting sort, whose time goes with the block's pixels and not with the number of groups.
static void list_by_group(const Screen *screen, Window area, int64_t width, uint32_t *pixels, Block *block)
{
    uint32_t *places = screen->places;
    block->run_count = find_present_groups(screen, area, width);
    for (int64_t i = 0; i < block->run_count; i++) {
        const int32_t group = screen->present[i];
        screen->runs[i] = (Run){group, block->pixel_count, places[group]};
        places[group] = (uint32_t)block->pixel_count;
        block->pixel_count += screen->runs[i].count;
    }
    for (int64_t line = 0; line < area.lines; line++)
        for (int64_t sample = area.sample; sample < area.sample + area.samples; sample++) {
            const int32_t group = screen->groups[line * width + sample];
            if (group != NOT_CHOSEN)
                pixels[places[group]++] =
                    (uint32_t)(line * block->strides.line + sample * block->strides.sample);
        }
    for (int64_t i = 0; i < block->run_count; i++)
        places[screen->present[i]] = 0;
}

void screen_lines(const Screen *screen, const Slab *lines, int64_t first)
{
    validity_by_pixel(&screen->validity, lines, screen->invalid + first);
}

void screen_apply_mask(const Screen *screen, int64_t pixels)
{
    for (int64_t i = 0; i < pixels; i++)
        screen->invalid[i] = screen->partial[i] ? screen->invalid[i] : (uint16_t)screen->counts.bands;
}

void screen_copy_lines(const Screen *screen, const Screen *from, int64_t pixels)
{
    memcpy(screen->groups, from->groups, (size_t)pixels * sizeof *screen->groups);
    memcpy(screen->invalid, from->invalid, (size_t)pixels * sizeof *screen->invalid);
}

void screen_block(Screen *screen, const Slab *slab, Window read, uint32_t *pixels, Block *block)
{
    const Window owned = block->window;
    const Strides strides = dense_strides(slab->interleave, read, slab->bands);
    counts_clear(&screen->counts);

    int64_t dead_bands = find_live_bands(screen, slab);
    const bool patchy = screen->bad && discount_patchy_bands(screen, slab);
    if (read.lines > owned.lines || read.samples > owned.samples)
        uncount_halo(screen, slab, read, owned);
    if (patchy)
        tally_valid_pixels(screen, slab, dead_bands);
    if (screen->bad)
        mark_bad_bands(screen);
    const int64_t live_bands = counts_live_bands(&screen->counts);
    if (!live_bands)
        dead_bands = slab->bands;
    *block = (Block){.values = slab->values,
                     .pixels = pixels,
                     .runs = screen->runs,
                     .strides = strides,
                     .neighbour = screen->line_step * strides.line + screen->sample_step * strides.sample,
                     .live_bands = live_bands,
                     .window = owned,
                     .read = read};

    // The owned pixels that have their neighbour, relative to `read`.
    const int64_t left = max64(owned.sample - read.sample, -screen->sample_step);
    const int64_t right =
        min64(owned.sample + owned.samples - read.sample, read.samples - screen->sample_step);
    Window area = {owned.line - read.line, min64(owned.lines, read.lines - screen->line_step), left,
                   right - left};
    screen->counts.chosen = reject_invalid(screen, area, read.samples, dead_bands);
    if (screen->lists_halo) {
        area = (Window){0, read.lines, 0, read.samples};
        reject_invalid(screen, area, read.samples, dead_bands);
    }
    if (screen->group_count == 1)
        list_one_group(screen, area, read.samples, pixels, block);
    else
        list_by_group(screen, area, read.samples, pixels, block);
    fill_probe_block(&screen->probe, &(ProbedBlock){block, slab, &screen->validity, screen->groups,
                                                    screen->partial, &screen->counts});
}
