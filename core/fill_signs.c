#include "core/fill_signs.h"

#include <stddef.h>

void signs_vote(FillSigns *signs, double near_miss, int64_t votes)
{
    signs->near_misses += near_miss == signs->near_miss ? votes : -votes;
    if (signs->near_misses < 0) {
        signs->near_misses = -signs->near_misses;
        signs->near_miss = near_miss;
    }
}

RepeatedSpectrum *repeats_find(RepeatedSpectrum repeats[REPEATED_SPECTRA], uint64_t hash)
{
    for (int i = 0; i < REPEATED_SPECTRA; i++)
        if (repeats[i].hash == hash)
            return &repeats[i];
    return NULL;
}

static bool matters_less(const RepeatedSpectrum *a, const RepeatedSpectrum *b)
{
    return a->in_corner == b->in_corner ? a->pixels < b->pixels : b->in_corner;
}

void repeats_add(RepeatedSpectrum repeats[REPEATED_SPECTRA], const RepeatedSpectrum *spectrum)
{
    RepeatedSpectrum *known = repeats_find(repeats, spectrum->hash);
    if (known) {
        known->pixels += spectrum->pixels;
        known->in_corner |= spectrum->in_corner;
        return;
    }
    RepeatedSpectrum *least = repeats;
    for (int i = 1; i < REPEATED_SPECTRA; i++)
        if (matters_less(&repeats[i], least))
            least = &repeats[i];
    if (matters_less(least, spectrum))
        *least = *spectrum;
}

void signs_merge(FillSigns *into, const FillSigns *from)
{
    into->likely += from->likely;
    into->beside_likely += from->beside_likely;
    into->sampled += from->sampled;
    into->bad_bands_differ |= from->bad_bands_differ;
    signs_vote(into, from->near_miss, from->near_misses);
    for (int i = 0; i < REPEATED_SPECTRA; i++) {
        if (from->corners[i].hash)
            repeats_add(into->corners, &from->corners[i]);
        if (from->flats[i].hash)
            repeats_add(into->flats, &from->flats[i]);
    }
}
