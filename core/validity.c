#include "core/validity.h"

#include "base/hash.h"

#include <float.h>
#include <math.h>
#include <string.h>

static uint64_t float32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t float64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double within(long double value, double limit)
{
    return (double)(fabsl(value) > limit ? copysignl(limit, value) : value);
}

static FillBits float32_fill(long double fill)
{
    // An infinite pattern adds nothing, so it stands for a value that the type cannot hold.
    const bool held = fill == 0 || (fabsl(fill) <= FLT_MAX && (float)fill != 0);
    const float value = held ? (float)fill : INFINITY;
    float twin = value == 0 ? -value : value;
    if (fabsl(fabsl(fill) / FLT_MAX - 1) < 1.5e-6L)
        twin = fill < 0 ? -FLT_MAX : FLT_MAX;
    return (FillBits){true, {float32_bits(value), float32_bits(twin)}};
}

static FillBits float64_fill(long double fill)
{
    const bool held = fill == 0 || (fabsl(fill) <= DBL_MAX && (double)fill != 0);
    const double value = held ? (double)fill : INFINITY;
    double twin = value == 0 ? -value : value;
    // Text was rounded to a long double first, which can tip a near tie the wrong way.
    if (held && value != fill && 2 * fill - value == nextafter(value, fill > value ? INFINITY : -INFINITY))
        twin = (double)(2 * fill - value);
    if (fabsl(fabsl(fill) / DBL_MAX - 1) < 2e-6L)
        twin = fill < 0 ? -DBL_MAX : DBL_MAX;
    return (FillBits){true, {float64_bits(value), float64_bits(twin)}};
}

// How many values an integer type has.
static long double type_span(SampleType type)
{
    return ldexpl(1, 8 * (int)type_bytes(type));
}

static long double type_lowest(SampleType type)
{
    return type_is_signed_integer(type) ? -type_span(type) / 2 : 0;
}

FillBits fill_bits(SampleType type, long double value)
{
    if (type == TYPE_FLOAT32)
        return float32_fill(value);
    if (type == TYPE_FLOAT64)
        return float64_fill(value);
    const long double span = type_span(type), lowest = type_lowest(type);
    if (!(value >= lowest && value < lowest + span && value == floorl(value)))
        return (FillBits){0};
    const uint64_t bits = (uint64_t)(value < 0 ? value + span : value);
    return (FillBits){true, {bits, bits}};
}

// A bound is rounded to the type, so that 0.1 is within a maximum of 0.1.
static bool set_float_range(Validity *validity, Bound min, Bound max)
{
    const bool single = validity->type == TYPE_FLOAT32;
    const double limit = single ? FLT_MAX : DBL_MAX;
    const double low = min.given ? within(min.value, limit) : -limit;
    const double high = max.given ? within(max.value, limit) : limit;
    validity->min = single ? (float)low : low;
    validity->max = single ? (float)high : high;
    return validity->min > -limit || validity->max < limit;
}

static bool set_integer_range(Validity *validity, Bound min, Bound max)
{
    const long double origin = type_lowest(validity->type), top = type_span(validity->type) - 1;
    const long double low = min.given ? fmaxl(ceill(min.value) - origin, 0) : 0;
    const long double high = max.given ? fminl(floorl(max.value) - origin, top) : top;
    const bool empty = low > high;
    validity->lowest = empty ? 1 : (uint64_t)low;
    validity->highest = empty ? 0 : (uint64_t)high;
    return low > 0 || high < top;
}

// Returns whether the range leaves out any finite value.
static bool set_range(Validity *validity, const Nodata *nodata)
{
    if (type_is_float(validity->type))
        return set_float_range(validity, nodata->min, nodata->max);
    return set_integer_range(validity, nodata->min, nodata->max);
}

static void add_fill(Validity *validity, long double value)
{
    const FillBits fill = fill_bits(validity->type, value);
    if (fill.held)
        validity->fill[validity->fill_count++] = fill;
}

Validity validity_of(SampleType type, const Nodata *nodata)
{
    Validity validity = {.type = type,
                         .fill = {fill_bits(type, NAN)},
                         .band_fill = nodata->band_fill,
                         .fill_needs_all_bands = nodata->fill_needs_all_bands,
                         .declared = NAN};
    for (int i = 0; i < nodata->fill.count; i++)
        add_fill(&validity, nodata->fill.values[i]);
    if (nodata->default_fill != 0)
        add_fill(&validity, nodata->default_fill);
    if (nodata->fill.count && type_is_float(type))
        validity.declared = within(nodata->fill.values[0], type == TYPE_FLOAT32 ? FLT_MAX : DBL_MAX);
    const bool narrowed = set_range(&validity, nodata);
    validity.possible = type_is_float(type) || validity.fill_count || validity.band_fill || narrowed;
    validity.plain =
        validity.fill_count <= 1 && !validity.band_fill && !narrowed && !validity.fill_needs_all_bands;
    return validity;
}

FillBits validity_band_fill(const Validity *validity, int64_t band)
{
    if (!validity->band_fill)
        return (FillBits){0};
    return fill_bits(validity->type, validity->band_fill[validity->bands ? validity->bands[band] : band]);
}

static uint64_t hash_fill(uint64_t hash, SampleType type, long double value)
{
    const FillBits fill = fill_bits(type, value);
    return hash_bytes(hash_number(hash, fill.held), fill.bits, sizeof fill.bits);
}

// One fill value, or none, is hashed as in version 1.0, whose sums must still join.
uint64_t validity_hash(const Cube *cube, const Nodata *nodata)
{
    const FillValues *fill = &nodata->fill;
    uint64_t hash = hash_fill(HASH_START, cube->type, fill->count ? fill->values[0] : NAN);
    for (int i = 1; i < fill->count; i++)
        hash = hash_fill(hash, cube->type, fill->values[i]);
    for (int64_t band = 0; nodata->band_fill && band < cube->bands; band++)
        hash = hash_fill(hash, cube->type, nodata->band_fill[band]);
    Validity range = {.type = cube->type};
    if (set_range(&range, nodata)) {
        const uint64_t ends[] = {range.lowest, range.highest, float64_bits(range.min),
                                 float64_bits(range.max)};
        hash = hash_bytes(hash, ends, sizeof ends);
    }
    const int others = nodata->fill_needs_all_bands | (nodata->mask != NULL) << 1;
    return others ? hash_number(hash, others) : hash;
}
