// The count, sums and products of a set of pixels.
#pragma once

#include "base/arena.h"
#include "core/cell.h"

// With B bands, cell (i, j) holds the products of bands i and j, cell (B, j) band j's first moment, and cell
// (B, B) the count: the triangle of x x' for pixels with a 1 appended.
typedef struct {
    int64_t bands;
    bool exact;         // integer sums of x and of x x'; otherwise means, and sums of centred products
    int64_t live_bands; // in how many bands each of these pixels is valid: see moments_admit
    Cell *cells;
} Moments;

int64_t moments_bytes(int64_t bands);
// Returns an array of `count` empty sets of moments.
Moments *moments_create(int64_t count, int64_t bands, bool exact, Arena *arena, Error *error);
void moments_clear(Moments *moments);
void moments_copy(Moments *into, const Moments *from);

static inline Cell *moments_row(const Moments *moments, int64_t row)
{
    return moments->cells + cell_index(row, 0);
}

static inline int64_t moments_count(const Moments *moments)
{
    return (int64_t)moments_row(moments, moments->bands)[moments->bands].exact;
}

// Whether pixels that are valid in `live_bands` bands belong here. A band counts as dead until a valid value
// turns up in it. When one does, every earlier pixel was invalid in that band, so the moments start again
// from nothing, and the cube need not be read twice.
bool moments_admit(Moments *moments, int64_t live_bands);

// Both must be exact, or neither.
void moments_merge(Moments *into, const Moments *from);

// Fills moments that are not exact, from a mean and a covariance with ddof 1.
void moments_set(Moments *moments, int64_t count, const double *mean, const double *covariance);

// Takes out `part`, which must be of some of the same pixels. Both must be exact.
void moments_subtract(Moments *from, const Moments *part);

// Turns exact moments of x into those of x + bias.
void moments_shift(Moments *moments, int64_t bias);

// Turns exact moments into means and centred products, in place.
void moments_make_real(Moments *moments);

// A scaled value is (stored x gain + offset) / factor, with a gain and an offset for each band.
typedef struct {
    const double *gains, *offsets; // the offsets are NULL for differences, in which they cancel
    double factor;
} Scaling;

// Turns the moments of stored values into those of the scaled ones, which are not exact.
void moments_rescale(Moments *moments, const Scaling *scaling);
// Gives the mean and the variance of one band, with ddof 0. The count must be above 0.
void moments_of_band(const Moments *moments, int64_t band, double *mean, double *variance);

// Fills the mean and the full, symmetric matrix. Exact moments are rounded once. The count must exceed
// `ddof`.
void moments_finish(const Moments *moments, int ddof, double *mean, double *covariance);

// The nearest double to numerator / denominator, which must be under 2^54 in size. 0 < denominator < 2^100.
double rounded_quotient(Wide numerator, Wide denominator);
