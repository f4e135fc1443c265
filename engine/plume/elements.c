#include "engine/plume/elements.h"

#include "stream/invalid.h"

#include <string.h>

// A column needs so many pixels to show a dead element. Fewer may all be invalid in a band by chance.
enum { LEAST_WITNESSES = 16 };

static bool choose_lines(const Layers *layers, Reader *mask, Window window, int32_t *groups, Error *error)
{
    Arena arena = {0};
    int32_t *chosen = arena_alloc(&arena, window.samples, sizeof *chosen, error);
    uint8_t *shown = arena_alloc(&arena, window.samples, 1, error);
    LayerReaders *readers = error->status ? NULL : layers_open(layers, window.samples, error);
    for (int64_t line = 0; !error->status && line < window.lines; line++) {
        const Window row = {window.line + line, 1, window.sample, window.samples};
        if (layers_read(readers, row, chosen, error) && mask)
            mask->read(mask, row, shown, error);
        for (int64_t sample = 0; sample < window.samples; sample++)
            groups[sample * window.lines + line] = mask && !shown[sample] ? NOT_CHOSEN : chosen[sample];
    }
    layers_close(readers);
    arena_free(&arena);
    return !error->status;
}

bool elements_choose(const Input *input, bool scoring, Window window, int32_t *groups, Error *error)
{
    const Selection *selection = &input->selection;
    Layers layers = selection->layers;
    layers.scoring = scoring;
    const Source *source = selection->nodata.mask;
    Reader *mask = source ? source->open_reader(source, selection->bands, input->header.bands, error) : NULL;
    const bool ok = !error->status && choose_lines(&layers, mask, window, groups, error);
    if (mask)
        mask->close(mask);
    return ok;
}

// Returns in how many bands the pixel is of no use. `flaws` are set only if that is neither none nor all.
static int64_t find_flaws(const Validity *validity, const GasPixels *pixels, uint32_t number, bool *flaws)
{
    const int64_t bands = pixels->bands;
    const char *values = (const char *)pixels->values + number * bands * type_bytes(pixels->type);
    uint16_t invalid;
    validity_by_pixel(validity, &(Slab){values, INTERLEAVE_BIP, 1, 1, bands, NULL}, &invalid);
    if (invalid == bands || (!invalid && !pixels->logarithm))
        return invalid;
    double row[MAX_BANDS];
    GasPixels plain = *pixels;
    plain.logarithm = false;
    gas_pixels_load(&plain, &number, 1, NULL, row);
    int64_t count = 0;
    for (int64_t band = 0; band < bands; band++) {
        flaws[band] = (invalid && validity_rejects(validity, values, band, band)) ||
                      (pixels->logarithm && row[band] <= 0);
        count += flaws[band];
    }
    return count;
}

typedef struct {
    int64_t seen; // its pixels that are of use in any band
    bool whole;   // one of them is of use in all
    bool *live;   // for each band, whether it was ever valid; NULL until a pixel is not whole
} Element;

static int64_t count_true(const bool *flags, int64_t count)
{
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += flags[i];
    return found;
}

int64_t elements_count_dead(const GasPixels *pixels)
{
    return pixels->dead ? count_true(pixels->dead, pixels->bands) : 0;
}

// Sets the bands in which any column has a dead element, and returns whether the group should go without
// them. It should not if they are most of its bands.
static bool find_dead(const Element *columns, int64_t count, int64_t bands, bool *dead)
{
    memset(dead, false, (size_t)bands);
    for (const Element *column = columns; column < columns + count; column++) {
        if (column->whole || column->seen < LEAST_WITNESSES || 2 * count_true(column->live, bands) < bands)
            continue;
        for (int64_t band = 0; band < bands; band++)
            dead[band] |= !column->live[band];
    }
    const int64_t lost = count_true(dead, bands);
    return lost && 2 * lost <= bands;
}

bool elements_screen(const Selection *selection, int64_t lines, GasPixels *pixels, bool *dead, Error *error)
{
    Validity validity = selection->validity;
    validity.bands = selection->bands;
    const GasPixels all = *pixels;
    int64_t first = INT64_MAX, last = 0;
    for (int64_t i = 0; i < all.count; i++) {
        first = min64(first, lines ? all.numbers[i] / lines : 0);
        last = max64(last, lines ? all.numbers[i] / lines : 0);
    }
    if (!all.count)
        return true;
    Arena arena = {0};
    Element *columns = arena_alloc(&arena, last - first + 1, sizeof *columns, error);
    bool *whole = arena_alloc(&arena, all.count, sizeof *whole, error), flaws[MAX_BANDS] = {false};
    for (int64_t i = 0; !error->status && i < all.count; i++) {
        Element *column = &columns[lines ? all.numbers[i] / lines - first : 0];
        const int64_t count = find_flaws(&validity, &all, all.numbers[i], flaws);
        column->seen += count < all.bands;
        column->whole |= whole[i] = !count;
        if (column->whole || count == all.bands)
            continue;
        if (!column->live)
            column->live = arena_alloc(&arena, all.bands, sizeof *column->live, error);
        for (int64_t band = 0; column->live && band < all.bands; band++)
            column->live[band] |= !flaws[band];
    }
    pixels->dead = !error->status && find_dead(columns, last - first + 1, all.bands, dead) ? dead : NULL;
    pixels->count = pixels->background = 0;
    for (int64_t i = 0; !error->status && i < all.count; i++) {
        bool kept = whole[i];
        if (!kept && pixels->dead) {
            kept = find_flaws(&validity, &all, all.numbers[i], flaws) < all.bands;
            for (int64_t band = 0; kept && band < all.bands; band++)
                kept = !flaws[band] || dead[band];
        }
        if (!kept)
            continue;
        pixels->numbers[pixels->count++] = all.numbers[i];
        pixels->background += i < all.background;
    }
    arena_free(&arena);
    return !error->status;
}
