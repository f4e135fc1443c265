// Signs of fill that the file does not declare, gathered while it is read. They are not saved with sums.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A spectrum that many pixels share.
typedef struct {
    uint64_t hash;  // 0 in a free place
    int64_t pixels; // estimated
    bool in_corner;
    double min, max; // of its good bands
} RepeatedSpectrum;

enum { REPEATED_SPECTRA = 4 };

typedef struct {
    // How many values are the likely fill, and how many others lie close to it, as they would in real data.
    int64_t likely, beside_likely;
    // `near_miss` is a value that is close to the declared fill, but not equal. At least `near_misses` of the
    // `sampled` floats have it.
    int64_t sampled, near_misses;
    double near_miss;
    RepeatedSpectrum corners[REPEATED_SPECTRA]; // those in the corners of blocks
    RepeatedSpectrum flats[REPEATED_SPECTRA];   // those that have one usual fill value in every good band
    bool bad_bands_differ; // in one of these spectra, a bad band has another value than the good ones
} FillSigns;

void signs_merge(FillSigns *into, const FillSigns *from);
// Adds votes for the near miss. Votes for different values cancel, so real data that only pass near the
// declared fill leave none.
void signs_vote(FillSigns *signs, double near_miss, int64_t votes);

RepeatedSpectrum *repeats_find(RepeatedSpectrum repeats[REPEATED_SPECTRA], uint64_t hash); // or NULL
// Counts a spectrum. If the list is full, it replaces the rarest one that is not in a corner.
void repeats_add(RepeatedSpectrum repeats[REPEATED_SPECTRA], const RepeatedSpectrum *spectrum);
