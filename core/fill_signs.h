// What a reading saw that may be fill which the file does not declare. It is not saved with sums.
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
    // Of the floats that were sampled, at least `near_misses` are `near_miss`, which the declared fill just
    // misses.
    int64_t sampled, near_misses;
    double near_miss;
    RepeatedSpectrum corners[REPEATED_SPECTRA]; // those in the corners of blocks
    RepeatedSpectrum flats[REPEATED_SPECTRA];   // those that have one usual fill value in every good band
    bool bad_bands_differ; // in one of these spectra, a bad band has another value than the good ones
} FillSigns;

void signs_merge(FillSigns *into, const FillSigns *from);
// A majority vote. Votes for different values cancel, so data that only pass near the declared fill leave no
// near miss.
void signs_vote(FillSigns *signs, double near_miss, int64_t votes);

RepeatedSpectrum *repeats_find(RepeatedSpectrum repeats[REPEATED_SPECTRA], uint64_t hash); // or NULL
// Where there is no place left, the rarest that is not in a corner gives way.
void repeats_add(RepeatedSpectrum repeats[REPEATED_SPECTRA], const RepeatedSpectrum *spectrum);
