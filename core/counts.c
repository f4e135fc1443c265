#include "core/counts.h"

#include <string.h>

bool counts_init(PixelCounts *counts, int64_t bands, Arena *arena, Error *error)
{
    *counts = (PixelCounts){.bands = bands,
                            .invalid = arena_alloc(arena, bands, sizeof *counts->invalid, error),
                            .live = arena_alloc(arena, bands, sizeof *counts->live, error),
                            .marks = arena_alloc(arena, bands, sizeof *counts->marks, error)};
    return counts->invalid && counts->live && counts->marks;
}

void counts_clear(PixelCounts *counts)
{
    counts->chosen = counts->seen = 0;
    counts->signs = (FillSigns){0};
    memset(counts->marks, 0, (size_t)counts->bands);
    memset(counts->invalid, 0, (size_t)counts->bands * sizeof *counts->invalid);
    memset(counts->live, 0, (size_t)counts->bands * sizeof *counts->live);
}

void counts_merge(PixelCounts *into, const PixelCounts *from)
{
    into->chosen += from->chosen;
    into->seen += from->seen;
    signs_merge(&into->signs, &from->signs);
    // Pixels that were invalid in a band which the other side has found live no longer count, and so have
    // spoilt nothing: see moments_admit.
    uint8_t own_marks = BAND_BAD | BAND_SPOILT, other_marks = own_marks;
    for (int64_t band = 0; band < into->bands; band++) {
        own_marks &= from->live[band] > into->live[band] ? BAND_BAD : UINT8_MAX;
        other_marks &= into->live[band] > from->live[band] ? BAND_BAD : UINT8_MAX;
    }
    for (int64_t band = 0; band < into->bands; band++) {
        into->invalid[band] += from->invalid[band];
        into->live[band] |= from->live[band];
        into->marks[band] = (into->marks[band] & own_marks) | (from->marks[band] & other_marks);
    }
}

int64_t counts_live_bands(const PixelCounts *counts)
{
    int64_t count = 0;
    for (int64_t band = 0; band < counts->bands; band++)
        count += counts->live[band];
    return count;
}

int64_t counts_marked_bands(const PixelCounts *counts, BandMark mark)
{
    int64_t count = 0;
    for (int64_t band = 0; band < counts->bands; band++)
        count += (counts->marks[band] & mark) != 0;
    return count;
}

void counts_drop_bands(const PixelCounts *counts, BandMark mark)
{
    for (int64_t band = 0; band < counts->bands; band++)
        counts->live[band] &= !(counts->marks[band] & mark);
}
