// Cuts sums to some of their bands, while their moments are still in files.
#pragma once

#include "core/join.h"

// It is all zeros where no band is cut.
typedef struct {
    const int64_t *places; // of the bands that stay, among those that were summed
    int64_t live_bands;    // of those that stay
    bool lost_pixels;      // a band that goes had invalid values, whose pixels were never summed
    Moments *whole;        // room for one group in all its bands
} BandCut;

// Cuts the header and the counts of `sums`, which hold no moments yet. `places` rise, and outlive the cut.
bool cut_sums(Sums *sums, const int64_t *places, int64_t count, BandCut *cut, Error *error);
// As join_moments, for moments that are read in all their bands.
bool cut_join_moments(const BandCut *cut, Sums *into, Addend from, Error *error);

static inline int64_t cut_bytes(const BandCut *cut)
{
    return cut->whole ? moments_bytes(cut->whole->bands) : 0;
}
