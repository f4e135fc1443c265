#include "core/cut.h"

#include <string.h>

// Moves the items at `places` to the front.
static void pack(void *items, size_t size, const int64_t *places, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        memmove((char *)items + (size_t)i * size, (char *)items + (size_t)places[i] * size, size);
}

static const void *pick(Sums *sums, const void *items, size_t size, const int64_t *places, int64_t count,
                        Error *error)
{
    void *copy = items ? arena_copy(&sums->arena, items, sums->header.bands, size, error) : NULL;
    if (copy)
        pack(copy, size, places, count);
    return copy;
}

static int64_t costly_bands(const PixelCounts *counts)
{
    int64_t costly = 0;
    for (int64_t band = 0; band < counts->bands; band++)
        costly += counts->live[band] && counts->invalid[band];
    return costly;
}

bool cut_sums(Sums *sums, const int64_t *places, int64_t count, BandCut *cut, Error *error)
{
    SumsHeader *header = &sums->header;
    *cut = (BandCut){.places = places, .whole = moments_create(1, header->bands, false, &sums->arena, error)};
    header->source_bands = pick(sums, header->source_bands, sizeof(int64_t), places, count, error);
    header->wavelengths = pick(sums, header->wavelengths, sizeof(double), places, count, error);
    header->gains = pick(sums, header->gains, sizeof(double), places, count, error);
    header->offsets = pick(sums, header->offsets, sizeof(double), places, count, error);
    header->bands = count;
    if (error->status)
        return false;
    for (int64_t i = 0; i < sums->part_count; i++) {
        PixelCounts *counts = &sums->parts[i].counts;
        const int64_t costly = costly_bands(counts);
        pack(counts->invalid, sizeof *counts->invalid, places, count);
        pack(counts->live, sizeof *counts->live, places, count);
        pack(counts->marks, sizeof *counts->marks, places, count);
        counts->bands = count;
        cut->lost_pixels |= costly_bands(counts) < costly;
    }
    cut->live_bands = sums_live_bands(sums);
    return cut->live_bands ||
           FAIL(error, STATUS_FILE, "%s: has no valid value in any of the chosen bands", header->origin);
}

typedef struct {
    const BandCut *cut;
    Addend from;
} CutReading;

static bool read_cut(const void *user, int64_t group, Moments *moments, Error *error)
{
    const CutReading *reading = user;
    const BandCut *cut = reading->cut;
    if (!reading->from.read(reading->from.user, group, cut->whole, error))
        return false;
    if (reading->from.scaling)
        moments_rescale(cut->whole, reading->from.scaling);
    moments->exact = cut->whole->exact;
    moments->live_bands = cut->whole->live_bands ? cut->live_bands : 0;
    const int64_t bands = moments->bands;
    // The last row has the first moments, and then the count.
    for (int64_t row = 0; row <= bands; row++) {
        const int64_t whole_row = row < bands ? cut->places[row] : cut->whole->bands;
        const Cell *from = moments_row(cut->whole, whole_row);
        Cell *into = moments_row(moments, row);
        for (int64_t column = 0; column < row; column++)
            into[column] = from[cut->places[column]];
        into[row] = from[whole_row];
    }
    return true;
}

bool cut_join_moments(const BandCut *cut, Sums *into, Addend from, Error *error)
{
    if (!into->header.rescaled)
        from.scaling = NULL;
    const CutReading reading = {cut, from};
    if (cut->places) {
        from.read = read_cut;
        from.user = &reading;
        // The gains are those of all the bands, so they are applied before the cut.
        from.exact &= !from.scaling;
        from.scaling = NULL;
    }
    return join_moments(into, from, error);
}
