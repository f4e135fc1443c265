// Finds the pixels of each group that have the least distances, in fixed memory. What is known of each pixel
// lies in a temporary file.
#pragma once

#include "base/arena.h"
#include "io/common/temp_cube.h"

// One group's search.
typedef struct {
    int64_t wanted; // the caller sets how many pixels to keep; the search uses it up
    uint32_t threshold;
    int64_t histogram[256];
} NearestGroup;

typedef struct {
    TempCube *file;
    int64_t pixels, groups;
    NearestGroup *searches;
    struct NearestPiece *piece;
} Nearest;

// The part of the file that holds one cube's window.
typedef struct {
    TempCube distances; // floats, NaN for a pixel that does not count
    TempCube groups;    // int32; nearest_select leaves NOT_CHOSEN for a pixel that is not kept
} NearestPart;

int64_t nearest_fixed_bytes(void); // beside a NearestGroup for each group
// Close after a failure too.
bool nearest_open(Nearest *nearest, int64_t pixels, int64_t groups, Arena *arena, Error *error);
void nearest_close(const Nearest *nearest);

NearestPart nearest_part(const Nearest *nearest, int64_t first, Window window);

// Once every distance and group is written: marks the wanted pixels as kept, and counts the pixels for which
// that is a change. Of equal distances, those that come first in the file are kept. At the start all are
// kept.
bool nearest_select(const Nearest *nearest, int64_t *changes, Error *error);
