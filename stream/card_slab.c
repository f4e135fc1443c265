#include "stream/card_slab.h"

VECTORISED static void count_invalid(const PixelReport *reports, int64_t pixels, uint32_t bands,
                                     uint16_t *counts)
{
    for (int64_t i = 0; i < pixels; i++) {
        const uint32_t invalid = reports[i].counts % REPORT_LONE_FILL;
        const uint32_t marked = invalid + reports[i].counts % REPORT_NEAR_MISS / REPORT_LONE_FILL;
        counts[i] = (uint16_t)(marked == bands ? marked : invalid);
    }
}

void card_slab_by_pixel(CardSlab *slab, Inspection search, int64_t bands, uint16_t *counts)
{
    search.kind = INSPECT_PIXELS;
    search.where = slab->where;
    slab->reports = slab->backend->inspect(slab->backend, slab->worker, &search);
    count_invalid(card_slab_pixels(slab), slab->where.window.lines * slab->where.window.samples,
                  (uint32_t)bands, counts);
}

void card_slab_by_band(const CardSlab *slab, const Validity *rule, int64_t bands, const uint8_t *weights,
                       int64_t *counts)
{
    const Inspection inspection = {INSPECT_BANDS, slab->where, rule, .weights = weights};
    const uint32_t *found = slab->backend->inspect(slab->backend, slab->worker, &inspection);
    for (int64_t band = 0; band < bands; band++)
        counts[band] += found[band];
}

const void *card_slab_spectrum(const CardSlab *slab, int64_t position)
{
    const Window whole = slab->where.window;
    Inspection inspection = {INSPECT_SPECTRUM, .where = slab->where};
    inspection.where.window =
        (Window){whole.line + position / whole.samples, 1, whole.sample + position % whole.samples, 1};
    return slab->backend->inspect(slab->backend, slab->worker, &inspection);
}
