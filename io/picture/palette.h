// The colours that the PNGs and the report share.
#pragma once

#include <stdint.h>

enum { PALETTE_STOPS = 9, PALETTE_GREY = 140 }; // grey is for a correlation of NaN

// Red, green and blue at even steps.
typedef struct {
    uint8_t stops[PALETTE_STOPS][3];
} Palette;

// This runs from -1 to 1. Blue against red suits the colour-blind too.
extern const Palette correlation_palette;
// This runs from low to high. It grows lighter all the way, so it reads in grey too.
extern const Palette score_palette;

// Fills in red, green and blue for each of `count` even steps.
void palette_spread(const Palette *palette, int count, uint8_t *colours);
