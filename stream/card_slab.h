// A block whose values lie on a GPU. The card judges each value, and the host's screen does the rest.
#pragma once

#include "core/backend.h"

// A failure here shows when the back end is flushed.
typedef struct {
    Backend *backend;
    int worker;
    CardWindow where;
    const PixelReports *reports;
} CardSlab;

static inline const PixelReport *card_slab_pixels(const CardSlab *slab)
{
    return (const PixelReport *)(slab->reports + 1);
}

// As validity_by_pixel. It also makes the reports, for which `search` has the rule and what else to look for.
void card_slab_by_pixel(CardSlab *slab, Inspection search, int64_t bands, uint16_t *counts);
// As validity_by_band.
void card_slab_by_band(const CardSlab *slab, const Validity *rule, int64_t bands, const uint8_t *weights,
                       int64_t *counts);
// The values of a pixel that is suspected of being fill. They last until the next call.
const void *card_slab_spectrum(const CardSlab *slab, int64_t position);
