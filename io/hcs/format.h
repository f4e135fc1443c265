// The fixed parts of an .hcs file, as docs/sums-format.md describes them.
#pragma once

#include "core/sums.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are written as they lie in memory");
_Static_assert(ARITHMETIC_SINGLE == 2 && NOISE_LOWER == 4 && GROUPING_COLUMNS == 2 && STORAGE_FLOAT32 == 3,
               "stored numbers must not move");

#define SUMS_MAGIC "\x89HCS\r\n\x1a\n"
enum { NEWEST_SUMS_VERSION = 2 };
// All but the first two are of version 2.
enum {
    FLAG_SCALED = 1,
    FLAG_WAVELENGTHS = 2,
    FLAG_UNSCALED = 4,
    FLAG_RESCALED = 8,
    FLAG_NAMES = 16,
    FLAG_TURNED = 32
};
enum { BAND_LIVE = 1 }; // beside a band's BandMarks

typedef struct {
    char magic[8];
    int64_t version;
    int64_t cube_bands, bands, groups;
    int64_t arithmetic, noise, grouping, column_width;
    int64_t flags;
    double scale_factor;
} FileHead;

// Follows the head from version 2 on.
typedef struct {
    int64_t storage;
    double trim;
} HeadExtension;

typedef struct {
    uint64_t identity, selection, stamp;
    Window wanted, covered;
    int64_t chosen, seen;
    int64_t path_bytes;
} CoverageHead;
