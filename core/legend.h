// The labels, names and colours of classes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_MAP_LABEL = UINT16_MAX, CLASS_SHADES = 255 };

// The names of the labels from 1 to `count`.
typedef struct {
    const char *const *items;
    int64_t count;
} ClassNames;

// NULL for a label that has none.
static inline const char *class_name(ClassNames names, int64_t label)
{
    return label >= 1 && label <= names.count ? names.items[label - 1] : NULL;
}

static inline bool class_names_equal(ClassNames a, ClassNames b)
{
    bool equal = a.count == b.count;
    for (int64_t i = 0; equal && i < a.count; i++)
        equal = strcmp(a.items[i], b.items[i]) == 0;
    return equal;
}

// The legend of a map whose values are labels from 1 to `last`. With a `last` of 0, the raster is no such
// map.
typedef struct {
    int64_t last;
    ClassNames names;
} Legend;

static inline int64_t legend_value_bytes(Legend legend)
{
    if (!legend.last)
        return sizeof(float);
    return legend.last > UINT8_MAX ? 2 : 1;
}

// Labels that are CLASS_SHADES apart share a colour. The shade of no label is 0.
static inline uint8_t class_shade(int64_t label)
{
    return label ? (uint8_t)((label - 1) % CLASS_SHADES + 1) : 0;
}

typedef struct {
    uint8_t rgb[3];
} Colour;

// The colour depends on the label alone, so that all maps of one set of classes look alike. The hue goes
// round in steps of 7/18, and each hue comes in three strengths.
static inline Colour class_colour(int64_t label)
{
    static const int lows[] = {40, 150, 10}, highs[] = {225, 250, 135};
    const int step = class_shade(label) - 1;
    Colour colour = {{0, 0, 0}};
    for (int c = 0; label && c < 3; c++) {
        const int hue = (210 + step * 140 + step / 18 * 7 + 240 * c) % 360,
                  away = hue > 180 ? 360 - hue : hue;
        const int share = away < 60 ? 60 : away > 120 ? 0 : 120 - away, tone = step / 6 % 3;
        colour.rgb[c] = (uint8_t)(lows[tone] + (highs[tone] - lows[tone]) * share / 60);
    }
    return colour;
}
