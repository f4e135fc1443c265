#include "core/moments.h"

#include "base/pages.h"
#include "core/samples.h"

#include <float.h>
#include <string.h>

__extension__ typedef unsigned __int128 UnsignedWide;

#define EXACT_IN_DOUBLE ((Wide)1 << DBL_MANT_DIG) // a double holds every integer up to this

int64_t moments_bytes(int64_t bands)
{
    return cell_count(bands) * (int64_t)sizeof(Cell);
}

Moments *moments_create(int64_t count, int64_t bands, bool exact, Arena *arena, Error *error)
{
    Moments *moments = arena_alloc(arena, count, sizeof *moments, error);
    Cell *cells = arena_alloc(arena, count, (size_t)moments_bytes(bands), error);
    if (!moments || !cells)
        return NULL;
    pages_prefer_huge(cells, count * moments_bytes(bands));
    for (int64_t i = 0; i < count; i++)
        moments[i] = (Moments){.bands = bands, .exact = exact, .cells = cells + i * cell_count(bands)};
    return moments;
}

void moments_clear(Moments *moments)
{
    if (moments_count(moments))
        memset(moments->cells, 0, (size_t)moments_bytes(moments->bands));
    moments->live_bands = 0;
}

void moments_copy(Moments *into, const Moments *from)
{
    *into = (Moments){from->bands, from->exact, from->live_bands, into->cells};
    memcpy(into->cells, from->cells, (size_t)moments_bytes(from->bands));
}

bool moments_admit(Moments *moments, int64_t live_bands)
{
    if (live_bands > moments->live_bands) {
        moments_clear(moments);
        moments->live_bands = live_bands;
    }
    return live_bands == moments->live_bands;
}

VECTORISED static void merge_real(Moments *into, const Moments *from)
{
    const int64_t bands = into->bands, before = moments_count(into), count = moments_count(from);
    Cell *means = moments_row(into, bands);
    const Cell *other_means = moments_row(from, bands);
    double gaps[MAX_BANDS];
    for (int64_t i = 0; i < bands; i++) {
        gaps[i] = cell_join_mean(&means[i], before, other_means[i].real.high, other_means[i].real.low, count);
        Cell *row = moments_row(into, i);
        const Cell *other = moments_row(from, i);
        for (int64_t j = 0; j <= i; j++) {
            cell_add(&row[j], other[j].real.high + gaps[i] * gaps[j]);
            row[j].real.low += other[j].real.low;
        }
    }
    means[bands].exact += count;
}

void moments_merge(Moments *into, const Moments *from)
{
    if (!moments_admit(into, from->live_bands) || !moments_count(from))
        return;
    if (!into->exact) {
        merge_real(into, from);
        return;
    }
    for (int64_t i = 0, cells = cell_count(into->bands); i < cells; i++)
        into->cells[i].exact += from->cells[i].exact;
}

void moments_set(Moments *moments, int64_t count, const double *mean, const double *covariance)
{
    const int64_t bands = moments->bands;
    Cell *last = moments_row(moments, bands);
    for (int64_t i = 0; i < bands; i++) {
        last[i] = (Cell){.real = {mean[i], 0}};
        for (int64_t j = 0; j <= i; j++)
            moments_row(moments, i)[j] = (Cell){.real = {covariance[i * bands + j] * (double)(count - 1), 0}};
    }
    last[bands].exact = count;
    moments->live_bands = bands;
}

void moments_subtract(Moments *from, const Moments *part)
{
    for (int64_t i = 0, cells = cell_count(from->bands); i < cells; i++)
        from->cells[i].exact -= part->cells[i].exact;
}

void moments_shift(Moments *moments, int64_t bias)
{
    if (!bias)
        return;
    Cell *sums = moments_row(moments, moments->bands);
    const int64_t total = moments_count(moments) * bias;
    for (int64_t i = 0; i < moments->bands; i++) {
        Cell *row = moments_row(moments, i);
        const Wide common = (Wide)bias * ((int64_t)sums[i].exact + total);
        for (int64_t j = 0; j <= i; j++)
            row[j].exact += common + (Wide)bias * (int64_t)sums[j].exact;
    }
    for (int64_t i = 0; i < moments->bands; i++)
        sums[i].exact += total;
}

static int bit_length(UnsignedWide value)
{
    const uint64_t high = (uint64_t)(value >> 64);
    return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)value);
}

// This is several times quicker than a cast, and close enough for a first guess.
static double roughly(UnsignedWide value)
{
    return (double)(uint64_t)(value >> 64) * 0x1p64 + (double)(uint64_t)value;
}

static double power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static double long_division(Wide numerator, Wide denominator)
{
    const UnsignedWide top = numerator < 0 ? -(UnsignedWide)numerator : (UnsignedWide)numerator;
    const UnsignedWide bottom = (UnsignedWide)denominator;
    // Scale the quotient to 55 or 56 bits, and guess it from below. The remainder is then small, so it is
    // right although its two terms wrap.
    const int shift = 55 + bit_length(bottom) - bit_length(top);
    int64_t quotient = (int64_t)(roughly(top) / roughly(bottom) * power_of_two(shift)) - 64;
    UnsignedWide remainder = (shift < 128 ? top << shift : 0) - (UnsignedWide)quotient * bottom;
    const UnsignedWide missing = remainder / bottom;
    quotient += (int64_t)missing;
    remainder -= missing * bottom;
    // A sticky last bit lets the cast round as if it saw the whole fraction.
    const double size = (double)(quotient | (remainder != 0)) * power_of_two(-shift);
    return numerator < 0 ? -size : size;
}

static inline double quotient_of(Wide numerator, Wide denominator)
{
    if (denominator <= EXACT_IN_DOUBLE && numerator >= -EXACT_IN_DOUBLE && numerator <= EXACT_IN_DOUBLE)
        return (double)(int64_t)numerator / (double)(int64_t)denominator;
#if defined(__x86_64__) && LDBL_MANT_DIG == 64
    if (numerator == (int64_t)numerator && denominator == (int64_t)denominator) {
        // An x87 long double holds both exactly. Rounding its 64-bit quotient again is right unless that lies
        // on a tie.
        const long double quotient = (long double)(int64_t)numerator / (int64_t)denominator;
        uint64_t significand;
        memcpy(&significand, &quotient, sizeof significand);
        if ((significand & 0x7ff) != 0x400)
            return (double)quotient;
    }
#endif
    return numerator ? long_division(numerator, denominator) : 0;
}

double rounded_quotient(Wide numerator, Wide denominator)
{
    return quotient_of(numerator, denominator);
}

// n times the sum of centred products.
static Wide centred(const Moments *moments, int64_t count, int64_t i, int64_t j)
{
    const Cell *sums = moments_row(moments, moments->bands);
    return count * moments_row(moments, i)[j].exact - (Wide)(int64_t)sums[i].exact * (int64_t)sums[j].exact;
}

void moments_make_real(Moments *moments)
{
    const int64_t count = moments_count(moments);
    if (moments->exact && count) {
        for (int64_t i = 0; i < moments->bands; i++)
            for (int64_t j = 0; j <= i; j++)
                moments_row(moments, i)[j] =
                    (Cell){.real = {(double)centred(moments, count, i, j) / (double)count, 0}};
        Cell *sums = moments_row(moments, moments->bands);
        for (int64_t i = 0; i < moments->bands; i++) {
            const int64_t sum = (int64_t)sums[i].exact, whole = sum / count;
            sums[i] = (Cell){.real = {(double)whole, (double)(sum % count) / (double)count}};
        }
    }
    moments->exact = false;
}

void moments_rescale(Moments *moments, const Scaling *scaling)
{
    moments_make_real(moments);
    Cell *means = moments_row(moments, moments->bands);
    const double *gains = scaling->gains, factor = scaling->factor;
    for (int64_t i = 0; moments_count(moments) && i < moments->bands; i++) {
        Cell *row = moments_row(moments, i);
        const double gain = gains[i] / factor / factor;
        for (int64_t j = 0; j <= i; j++)
            row[j] = (Cell){.real = {(row[j].real.high + row[j].real.low) * gain * gains[j], 0}};
        // The mean keeps its extra digits, as a large one would otherwise blur its distance to the next.
        const long double stored = (long double)means[i].real.high + means[i].real.low;
        const long double mean = (stored * gains[i] + (scaling->offsets ? scaling->offsets[i] : 0)) / factor;
        means[i] = (Cell){.real = {(double)mean, (double)(mean - (double)mean)}};
    }
}

void moments_of_band(const Moments *moments, int64_t band, double *mean, double *variance)
{
    const int64_t count = moments_count(moments);
    const Cell first = moments_row(moments, moments->bands)[band];
    *mean = moments->exact ? (double)first.exact / (double)count : first.real.high;
    *variance = moments->exact ? (double)centred(moments, count, band, band) / (double)count
                               : moments_row(moments, band)[band].real.high;
    *variance /= (double)count;
}

VECTORISED static void divide_row(const Cell *cells, int64_t count, double divisor, double *restrict row)
{
    for (int64_t j = 0; j < count; j++)
        row[j] = (cells[j].real.high + cells[j].real.low) / divisor;
}

// Returns whether doubles hold the denominator and every term of `centred` exactly. No term exceeds n times
// the largest sum of squares, so they do for a column's pixels, or a small array's.
static bool fits_doubles(const Moments *moments)
{
    const Wide count = moments_count(moments);
    bool fits = count * count <= EXACT_IN_DOUBLE;
    for (int64_t i = 0; fits && i < moments->bands; i++)
        fits = count * moments_row(moments, i)[i].exact <= EXACT_IN_DOUBLE;
    return fits;
}

VECTORISED static void divide_exact_row(const Moments *moments, int64_t i, double denominator,
                                        double *restrict row)
{
    const Cell *products = moments_row(moments, i), *sums = moments_row(moments, moments->bands);
    const uint64_t count = (uint64_t)moments_count(moments), sum = sums[i].halves[0];
    for (int64_t j = 0; j <= i; j++)
        row[j] = (double)(int64_t)(count * products[j].halves[0] - sum * sums[j].halves[0]) / denominator;
}

// Copies the lower triangle to the upper, a cache line's worth of columns at a time.
static void mirror(double *matrix, int64_t size)
{
    enum { LINE = 8 };
    for (int64_t left = 0; left < size; left += LINE)
        for (int64_t i = left + 1; i < size; i++)
            for (int64_t j = left; j < min64(left + LINE, i); j++)
                matrix[j * size + i] = matrix[i * size + j];
}

void moments_finish(const Moments *moments, int ddof, double *mean, double *covariance)
{
    const int64_t bands = moments->bands, count = moments_count(moments);
    const Cell *first = moments_row(moments, bands);
    const Wide denominator = (Wide)count * (count - ddof);
    const bool in_doubles = moments->exact && fits_doubles(moments);
    for (int64_t i = 0; i < bands; i++) {
        double *row = covariance + i * bands;
        if (!moments->exact) {
            mean[i] = first[i].real.high + first[i].real.low;
            divide_row(moments_row(moments, i), i + 1, (double)(count - ddof), row);
            continue;
        }
        mean[i] = rounded_quotient(first[i].exact, count);
        if (in_doubles)
            divide_exact_row(moments, i, (double)denominator, row);
        else
            for (int64_t j = 0; j <= i; j++)
                row[j] = quotient_of(centred(moments, count, i, j), denominator);
    }
    mirror(covariance, bands);
}
