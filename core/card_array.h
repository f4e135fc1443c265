// An array that lies in a GPU's memory, and what the host may ask about its values without fetching them.
#pragma once

#include "core/validity.h"

// Both are read as float32.
typedef enum { HALF_NONE, HALF_FLOAT16, HALF_BFLOAT16 } HalfFormat;

typedef struct CardArray {
    const char *first; // the value at line 0, sample 0 and band 0
    Strides steps;     // in bytes, and may be 0 or negative
    HalfFormat half;
    int card;
    void *stream; // the caller's, whose queued work may still be using the array
} CardArray;

typedef struct {
    const CardArray *array; // NULL for values on the host
    Window window;
    const int64_t *bands; // NULL for all
} CardWindow;

enum { COMPARED_BANDS = 8 }; // so many bands, spread over the spectrum, stand for all of them

// The likely fill value, and the range of values around it, as bits. Bits of one sign rise or fall with the
// value, in floats too.
typedef struct {
    uint64_t likely, lowest, span;
} BitRange;

typedef enum {
    INSPECT_PIXELS,   // gives a PixelReports
    INSPECT_BANDS,    // gives a uint32_t for each band, as validity_by_band counts them
    INSPECT_SPECTRUM, // gives the values of a window of one pixel
} InspectionKind;

typedef struct {
    InspectionKind kind;
    CardWindow where;
    const Validity *rule;
    const uint8_t *weights; // for INSPECT_BANDS
    const BitRange *likely; // or NULL
    bool finds_near_misses;
} Inspection;

// The fields of PixelReport.counts. The first two count bands.
#define REPORT_INVALID 1u
#define REPORT_LONE_FILL (1u << 16)
#define REPORT_NEAR_MISS (1u << 31)

typedef struct {
    uint32_t counts;
    // A hash of the compared bands. It is odd exactly if their valid values are all one usual fill value.
    uint32_t digest;
} PixelReport;

// A PixelReport for each pixel follows this.
typedef struct {
    uint32_t likely, around_likely; // how many values are BitRange.likely, and how many are in its span
} PixelReports;
