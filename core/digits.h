// Cuts a slice of float32 into bytes, for devices that multiply bytes much faster than doubles.
//
// A band's values, less a centre, are rounded to whole units, and each is written as five signed digits of
// base 256. Products of digits add up exactly in 32 bits. What the rounding leaves is measured, and a slice
// that leaves too much must be multiplied in float64. docs/accuracy.md derives the bound.
#pragma once

#include "base/numbers.h"

#include <math.h>
#include <stdbool.h>

enum {
    DIGIT_COUNT = 5,
    DIGIT_LOWEST_LEVEL = 2,  // the product of digits a and b may be left out if a + b is below this
    DIGIT_MOST_PIXELS = 1024 // in a slice, for the bound to hold without those products
};

#define DIGIT_BIAS INT64_C(0x8080808080) // turns signed digits into plain bytes
#define DIGIT_TOLERANCE 3e-13            // the remainders' norm, over that of the values

// The grid of one band in one slice: value = origin + centre + unit x (its digits + a remainder).
typedef struct {
    double centre;
    double unit, per_unit; // powers of two; both 0 if the band is constant or not finite
} DigitGrid;

// The band's mean is origin + offset, and `reach` is the furthest that a value lies from it.
PORTABLE DigitGrid digit_grid(double origin, double offset, double reach)
{
    DigitGrid grid = {offset, 0, 0};
    if (reach == 0 || !isfinite(reach + offset))
        return grid;
    // The largest number of five digits is a little under 2^39.
    grid.unit = ldexp(1.0, ilogb(reach * (1 + 1.0 / 64)) - 38);
    grid.per_unit = 1 / grid.unit;
    // With origin + centre a multiple of 256 units, most floats have a lowest digit of zero.
    const double step = 256 * grid.unit, per_step = grid.per_unit / 256;
    const double fraction = origin - rint(origin * per_step) * step;
    grid.centre = rint((offset + fraction) * per_step) * step - fraction;
    return grid;
}

// A value less the origin, in units. Its digits are those of rint() of this, and the rest is its remainder.
PORTABLE double digit_units(DigitGrid grid, double value)
{
    return grid.unit == 0 ? 0 : (value - grid.centre) * grid.per_unit;
}

// Digit 0 is the lowest.
PORTABLE int8_t digit_of(int64_t units, int digit)
{
    return (int8_t)((((units + DIGIT_BIAS) >> 8 * digit) & 255) - 128);
}

// Returns whether a band's digits are within DIGIT_TOLERANCE, given the sums of squares of its digit_units
// and of its remainders.
PORTABLE bool digits_suffice(DigitGrid grid, double squares, double remainder_squares)
{
    if (grid.unit == 0)
        return true;
    // The furthest value alone gives nearly 2^76, which makes the products that are left out negligible.
    return squares >= 0x1.ep75 && remainder_squares <= DIGIT_TOLERANCE * DIGIT_TOLERANCE * squares;
}
