// What a Nodata means for the bits of one type.
#pragma once

#include "core/samples.h"

#include <string.h>

// The bits of a fill value. There are two patterns, so that 0 also matches -0, and a shortened spelling of
// the largest float matches that too.
typedef struct {
    bool held; // false for a value that the type cannot hold
    uint64_t bits[2];
} FillBits;

FillBits fill_bits(SampleType type, long double value);

typedef struct {
    SampleType type;
    bool possible; // false if every value of the type is valid
    bool plain;    // only fill[0] and values that are not finite are invalid

    FillBits fill[MAX_FILL_VALUES + 1];
    int fill_count;
    const long double *band_fill; // as in Nodata
    const int64_t *bands;         // the cube's bands that the values hold; NULL for all
    bool fill_needs_all_bands;

    // The valid range. An integer is compared by its distance from the lowest value of its type.
    uint64_t lowest, highest;
    double min, max;

    double declared; // floats only: the first fill value, brought within the type's range; or NaN
} Validity;

// The Nodata's mask is not part of the result, and is applied by the caller.
Validity validity_of(SampleType type, const Nodata *nodata);

// Returns the fill value that is declared for the values' `band`th band alone.
FillBits validity_band_fill(const Validity *validity, int64_t band);

// Returns a hash that differs where two rules may let different pixels count. Saved sums hold it, so it must
// not change.
uint64_t validity_hash(const Cube *cube, const Nodata *nodata);

enum { MARK_INVALID = 1, MARK_LONE_FILL = 2 }; // a lone fill is data, unless every band has a mark
#define NEAR_MISS 1e-3 // of the declared fill: enough for -3.4e38 to reach the lowest float32

// The host and the GPU both judge values by what follows. Values are compared as bits, which needs only their
// width and whether they are floats. This calls `function` with such a constant type first, which gives each
// width loops of its own.
#define FOR_WIDTH(type, function, ...)                                                                       \
    do {                                                                                                     \
        if ((type) == TYPE_FLOAT32)                                                                          \
            function(TYPE_FLOAT32, __VA_ARGS__);                                                             \
        else if ((type) == TYPE_FLOAT64)                                                                     \
            function(TYPE_FLOAT64, __VA_ARGS__);                                                             \
        else if (type_bytes(type) == 1)                                                                      \
            function(TYPE_UINT8, __VA_ARGS__);                                                               \
        else if (type_bytes(type) == 2)                                                                      \
            function(TYPE_UINT16, __VA_ARGS__);                                                              \
        else if (type_bytes(type) == 4)                                                                      \
            function(TYPE_UINT32, __VA_ARGS__);                                                              \
        else                                                                                                 \
            function(TYPE_UINT64, __VA_ARGS__);                                                              \
    } while (0)

#define DEFINE_LOAD(name, Value)                                                                             \
    PORTABLE ALWAYS_INLINE Value name(const void *values, int64_t index)                                     \
    {                                                                                                        \
        Value value;                                                                                         \
        memcpy(&value, (const char *)values + index * (int64_t)sizeof value, sizeof value);                  \
        return value;                                                                                        \
    }

DEFINE_LOAD(bits8_at, uint8_t)
DEFINE_LOAD(bits16_at, uint16_t)
DEFINE_LOAD(bits32_at, uint32_t)
DEFINE_LOAD(bits64_at, uint64_t)
DEFINE_LOAD(float_at, float)
DEFINE_LOAD(double_at, double)

PORTABLE ALWAYS_INLINE bool is_fill(SampleType width, FillBits fill, const void *values, int64_t at)
{
    switch (width) {
    case TYPE_FLOAT32:
        return (bits32_at(values, at) == (uint32_t)fill.bits[0]) |
               (bits32_at(values, at) == (uint32_t)fill.bits[1]);
    case TYPE_FLOAT64:
        return (bits64_at(values, at) == fill.bits[0]) | (bits64_at(values, at) == fill.bits[1]);
    case TYPE_UINT8:
        return bits8_at(values, at) == (uint8_t)fill.bits[0];
    case TYPE_UINT16:
        return bits16_at(values, at) == (uint16_t)fill.bits[0];
    case TYPE_UINT32:
        return bits32_at(values, at) == (uint32_t)fill.bits[0];
    default:
        return bits64_at(values, at) == fill.bits[0];
    }
}

// A rule's valid range, in a form that a loop keeps in registers.
typedef struct {
    uint64_t sign, lowest, highest;
    double min, max;
} ValidRange;

PORTABLE ValidRange valid_range(const Validity *rule)
{
    const uint64_t sign =
        type_is_signed_integer(rule->type) ? UINT64_C(1) << (8 * type_bytes(rule->type) - 1) : 0;
    const ValidRange range = {sign, rule->lowest, rule->highest, rule->min, rule->max};
    return range;
}

// What is not finite lies outside every range.
PORTABLE ALWAYS_INLINE bool is_outside(SampleType width, ValidRange range, const void *values, int64_t at)
{
    if (width == TYPE_FLOAT32)
        return !((float_at(values, at) >= (float)range.min) & (float_at(values, at) <= (float)range.max));
    if (width == TYPE_FLOAT64)
        return !((double_at(values, at) >= range.min) & (double_at(values, at) <= range.max));
    if (width == TYPE_UINT8) {
        const uint8_t value = (uint8_t)(bits8_at(values, at) ^ range.sign);
        return (value < (uint8_t)range.lowest) | (value > (uint8_t)range.highest);
    }
    if (width == TYPE_UINT16) {
        const uint16_t value = (uint16_t)(bits16_at(values, at) ^ (uint16_t)range.sign);
        return (value < (uint16_t)range.lowest) | (value > (uint16_t)range.highest);
    }
    if (width == TYPE_UINT32) {
        const uint32_t value = bits32_at(values, at) ^ (uint32_t)range.sign;
        return (value < (uint32_t)range.lowest) | (value > (uint32_t)range.highest);
    }
    const uint64_t value = bits64_at(values, at) ^ range.sign;
    return (value < range.lowest) | (value > range.highest);
}

PORTABLE bool is_near_miss(const Validity *rule, double value)
{
    return fabs(value - rule->declared) <= NEAR_MISS * fabs(rule->declared);
}

PORTABLE bool is_usual_fill(const Validity *rule, double value)
{
    const bool low = value == -999 || value == -9999 || value == -99999 || value == INT16_MIN ||
                     value == INT16_MIN + 1 || value == INT32_MIN;
    return low || value == 0 || value == INT16_MAX || value == UINT16_MAX || fabs(value) >= 1e30 ||
           is_near_miss(rule, value);
}
