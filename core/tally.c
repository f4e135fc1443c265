#include "core/tally.h"

#include <string.h>

bool tally_init(Tally *tally, int64_t bands, Arena *arena, Error *error)
{
    *tally = (Tally){.bands = bands,
                     .invalid = arena_alloc(arena, bands, sizeof *tally->invalid, error),
                     .live = arena_alloc(arena, bands, sizeof *tally->live, error)};
    return tally->invalid && tally->live;
}

void tally_clear(Tally *tally)
{
    tally->chosen = tally->seen = tally->probes = tally->suspects = 0;
    tally->near_miss = false;
    memset(tally->invalid, 0, (size_t)tally->bands * sizeof *tally->invalid);
    memset(tally->live, 0, (size_t)tally->bands * sizeof *tally->live);
}

void tally_vote(Tally *tally, double suspect, int64_t votes)
{
    tally->suspects += suspect == tally->suspect ? votes : -votes;
    if (tally->suspects < 0) {
        tally->suspects = -tally->suspects;
        tally->suspect = suspect;
    }
}

void tally_merge(Tally *into, const Tally *from)
{
    into->chosen += from->chosen;
    into->seen += from->seen;
    into->probes += from->probes;
    into->near_miss |= from->near_miss;
    tally_vote(into, from->suspect, from->suspects);
    for (int64_t band = 0; band < into->bands; band++) {
        into->invalid[band] += from->invalid[band];
        into->live[band] |= from->live[band];
    }
}

int64_t tally_live_bands(const Tally *tally)
{
    int64_t count = 0;
    for (int64_t band = 0; band < tally->bands; band++)
        count += tally->live[band];
    return count;
}
