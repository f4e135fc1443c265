#include "io/common/decimal.h"

#include "base/bytes.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { DIGITS = 17 };
#define TEN_TO_DIGITS UINT64_C(100000000000000000)

// Returns size x 10^power, rounded to the nearest with ties to even. It is exact, as 2^53 x 5^32 fits in 128
// bits.
static uint64_t scale(double size, int power)
{
    int twos;
    unsigned __int128 product = (uint64_t)(frexp(size, &twos) * 0x1p53);
    for (int i = 0; i < power; i++)
        product *= 5;
    const int shift = DBL_MANT_DIG - twos - power;
    if (shift <= 0)
        return (uint64_t)(product << -shift);
    const unsigned __int128 half = (unsigned __int128)1 << (shift - 1);
    return (uint64_t)((product + half - 1 + (product >> shift & 1)) >> shift);
}

size_t decimal_format(double value, char text[DECIMAL_BYTES])
{
    const double size = fabs(value);
    if (!(size > 1e-15 && size < 1e16))
        return (size_t)snprintf(text, DECIMAL_BYTES, "%.17g", value);
    int exponent = (int)floor(ilogb(size) * (M_LN2 / M_LN10)); // right, or one too low
    uint64_t whole = scale(size, DIGITS - 1 - exponent);
    if (whole >= TEN_TO_DIGITS)
        whole = scale(size, DIGITS - 1 - ++exponent);

    char digits[DIGITS], *at = text;
    for (int i = DIGITS; i--; whole /= 10)
        digits[i] = (char)('0' + whole % 10);
    int count = DIGITS;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    if (value < 0)
        *at++ = '-';
    const int before_point = exponent < -4 ? 1 : exponent + 1;
    if (before_point > 0)
        at = append_bytes(at, digits, (size_t)before_point);
    if (before_point <= 0) {
        at = append_bytes(at, "0.000", (size_t)(2 - before_point));
        at = append_bytes(at, digits, (size_t)count);
    } else if (count > before_point) {
        *at++ = '.';
        at = append_bytes(at, digits + before_point, (size_t)(count - before_point));
    }
    const char power[] = {'e', '-', (char)('0' - exponent / 10), (char)('0' - exponent % 10)};
    if (exponent < -4)
        at = append_bytes(at, power, sizeof power);
    return (size_t)(at - text);
}
