// Finds the pixels of each group that have the least distances, in fixed memory. What is known of each pixel
// lies in a temporary file. Once a model changes little, that is only a range for most distances.
#pragma once

#include "analysis/stretch.h"
#include "io/common/temp_cube.h"

enum { NEAREST_PIXEL_BYTES = 24 }; // in the file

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
    TempCube distances; // floats from the last reading, NaN for a pixel that it did not score
    TempCube chosen;    // int32: the group of each pixel that is to be read, or was, and else NOT_CHOSEN
} NearestPart;

// Where a pixel stands after a selection. At the start all are kept.
typedef enum { PIXEL_KEPT = 1, PIXEL_DROPPED = 2, PIXEL_ENTERED = 4, PIXEL_LEFT = 8 } Standing;
#define PIXEL_IN (PIXEL_KEPT | PIXEL_ENTERED)

typedef struct {
    int64_t entered, left;
} Moves;

int64_t nearest_fixed_bytes(void); // beside a NearestGroup for each group
// Close after a failure too.
bool nearest_open(Nearest *nearest, int64_t pixels, int64_t groups, Arena *arena, Error *error);
void nearest_close(const Nearest *nearest);

NearestPart nearest_part(const Nearest *nearest, int64_t first, Window window);

// Squared distances from `lowest` to `highest`.
typedef struct {
    float lowest, highest;
} DistanceRange;

// How many pixels may lie on either side of the threshold, and how many could within the next few steps.
typedef struct {
    int64_t doubtful, near;
    DistanceRange reach; // that the ranges of the near pixels overlap
} Doubt;

// For one group whose model has changed: widens the ranges, and chooses the doubtful pixels.
bool nearest_choose_doubtful(const Nearest *nearest, Stretch stretch, Doubt *doubt, Error *error);
// Once the distances of all pixels are written, or those of the doubtful ones: keeps the wanted pixels. Of
// equal distances, those that come first in the file are kept.
bool nearest_select(const Nearest *nearest, bool all_scored, Moves *moves, Error *error);
// Chooses the pixels that have one of these standings.
bool nearest_choose(const Nearest *nearest, unsigned standings, Error *error);

// The near pixels of a search, as a search of their own. It stands in for the whole while the threshold stays
// among them.
typedef struct {
    Nearest nearest;   // it shares the memory of the whole, and so its threshold
    int64_t kept;      // of its pixels
    DistanceRange gap; // every other pixel lies below or above this
    Stretch stretch;   // since it was split off
} NearSearch;

// Follows nearest_choose_doubtful, whose choice it hands on. In the whole, it chooses the near pixels, and
// puts each one's place among them where its distance was. Close near->nearest after a failure too.
bool nearest_split(const Nearest *whole, const Doubt *doubt, NearSearch *near, Error *error);
// Chooses the kept pixels that the split has left out.
bool nearest_choose_far(const Nearest *whole, Error *error);
// Whether the threshold must still lie among the near pixels after this change, which is then noted.
bool nearest_follows(NearSearch *near, Stretch stretch);
// Brings the whole up to date.
bool nearest_rejoin(const Nearest *whole, const NearSearch *near, Error *error);
