#include "engine/pass/live_bands.h"

#include <string.h>

static bool all_are_live(const Work *work)
{
    return counts_live_bands(work->counts) == work->counts->bands;
}

static bool all_are_settled(const Work *work)
{
    return all_are_live(work) &&
           counts_marked_bands(work->counts, BAND_SPOILT) == counts_marked_bands(work->counts, BAND_BAD);
}

bool live_bands_find(Context *context, Pass pass, bool finds_spoilt, PixelCounts *counts, Error *error)
{
    const Work *lender = pass.request.works.items[0];
    const Selection *selection = &pass.request.selection;
    if (!selection->validity.possible && !selection->nodata.mask && !selection->layers.count &&
        !selection->good) {
        memset(counts->live, true, (size_t)counts->bands);
        return true;
    }
    const bool may_spoil = finds_spoilt && pass.request.selection.validity.possible;
    // The pixels that it looks at are counted later, when they are used.
    PixelCounts found;
    Work search = {"finding the live bands", lender->task, lender->backend, &found,
                   .has_enough = may_spoil ? all_are_settled : all_are_live};
    pass.request.works = works_of(&search);
    Arena arena = {0};
    const bool ok = counts_init(&found, counts->bands, &arena, error) && pass_run(context, &pass, error);
    if (ok) {
        memcpy(counts->live, found.live, (size_t)found.bands);
        memcpy(counts->marks, found.marks, (size_t)found.bands);
    }
    arena_free(&arena);
    return ok;
}
