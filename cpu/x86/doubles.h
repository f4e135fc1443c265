// What the float kernels measure, with a band in each lane. The file that includes this first defines LANES.
#pragma once

#include "cpu/x86/float_sliver.h"
#include "cpu/x86/vectors.h"

// LANES bands of a loaded sliver.
typedef struct {
    const void *values, *neighbours; // NULL neighbours for plain values
    bool wide;                       // they are a vector for each pixel, and not a sliver's floats
    int64_t count;
    Doubles origin, origin_lost; // the first pixel, and what rounding dropped if that is a difference
} BandLanes;

// These describe the observations less the origin.
typedef struct {
    Doubles mean, centred_squares, reach;
} BandSpread;

DOUBLES static inline ALWAYS_INLINE Doubles lanes_load(const BandLanes *lanes, const void *values, int64_t p)
{
    return lanes->wide ? ((const Doubles *)values)[p] : WIDEN((const float *)values + p * SLIVER_BANDS);
}

// As observation_minus, and then less `centre`. Pixels past the last are 0.
DOUBLES static inline ALWAYS_INLINE Doubles lanes_observe(const BandLanes *lanes, int64_t p, Doubles centre)
{
    if (p >= lanes->count)
        return (Doubles){0};
    const Doubles a = lanes_load(lanes, lanes->values, p);
    if (!lanes->neighbours)
        return (a - lanes->origin) - centre;
    const Doubles b = lanes_load(lanes, lanes->neighbours, p), difference = a - b, taken = a - difference;
    const Doubles lost = (a - (difference + taken)) + (taken - b);
    return ((difference - lanes->origin) + (lost - lanes->origin_lost)) - centre;
}

DOUBLES static inline ALWAYS_INLINE BandLanes lanes_from(const void *values, const void *neighbours,
                                                         bool wide, const FloatSlice *slice)
{
    BandLanes lanes = {values, slice->neighbour ? neighbours : NULL, wide, slice->count, {0}, {0}};
    lanes.origin = lanes_observe(&lanes, 0, (Doubles){0});
    lanes.origin_lost = lanes_observe(&lanes, 0, (Doubles){0});
    return lanes;
}

DOUBLES static inline ALWAYS_INLINE BandLanes lanes_of(const FloatSliver *sliver, const FloatSlice *slice,
                                                       int64_t first_lane)
{
    return lanes_from(sliver->values[0] + first_lane, sliver->neighbours[0] + first_lane, false, slice);
}

// The squares and the reach are only good enough to choose a scale.
DOUBLES static inline ALWAYS_INLINE BandSpread lanes_measure(const BandLanes *lanes)
{
    const Doubles zero = {0};
    Doubles sum = zero, squares = zero, lowest = zero, highest = zero;
    for (int64_t p = 0; p < lanes->count; p += 4) {
        const Doubles a = lanes_observe(lanes, p, zero), b = lanes_observe(lanes, p + 1, zero);
        const Doubles c = lanes_observe(lanes, p + 2, zero), d = lanes_observe(lanes, p + 3, zero);
        sum += (a + b) + (c + d);
        squares += PACKED(fmadd)(a, a, b * b) + PACKED(fmadd)(c, c, d * d);
        lowest = PACKED(min)(lowest, PACKED(min)(PACKED(min)(a, b), PACKED(min)(c, d)));
        highest = PACKED(max)(highest, PACKED(max)(PACKED(max)(a, b), PACKED(max)(c, d)));
    }
    const Doubles mean = sum / (double)lanes->count;
    return (BandSpread){mean, squares - mean * sum, PACKED(max)(highest - mean, mean - lowest)};
}
