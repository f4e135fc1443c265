// One launch on an array of the caller's that lies on the card. gpu/stages_array.h has what its threads do.
#pragma once

#include "core/card_array.h"

typedef enum {
    ARRAY_DIGEST, // starts each pixel's report
    ARRAY_JUDGE,  // counts invalid values into the reports, or with weights into by_band
    ARRAY_READ,   // copies the window into a dense block
    ARRAY_BLANK,  // fills a window of scores with NaN
    ARRAY_PLACE,  // puts the scores of a block's listed pixels into that window
} ArrayStage;

typedef struct {
    ArrayStage stage;
    char *corner;  // of the window
    Strides steps; // in bytes
    HalfFormat half;
    uint32_t lines, samples, bands;
    const int64_t *chosen; // the array's bands, or NULL for all

    Validity rule;
    BitRange likely;
    bool counts_likely, finds_near_misses;
    PixelReports *reports;
    const uint8_t *weights;
    uint32_t *by_band;

    void *block;     // its values, or its scores
    Strides strides; // of the block's values
    const uint32_t *list;
    uint32_t listed;
} ArrayStep;
