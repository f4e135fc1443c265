// Brings a cube into memory, one strip of columns after another.
#pragma once

#include "engine/context.h"
#include "io/common/strip_file.h"
#include "stream/strip.h"
#include "stream/strip_plan.h"

typedef struct {
    Context *context;
    StripRequest request;
    StripPlan plan;
    Strip strip;
    int64_t end_group; // the first that the strip does not hold
    Arena arena;
    TempCube *copy; // if the strips are read from one, it is the source of `request`
} Strips;

Strips strips_of(Context *context, const StripRequest *request, const StripPlan *plan);
PlanText strips_describe(const Strips *strips, const char *route);

// The first strip's results are final, so the live bands must be known from all the columns before it is
// read. Sets them in `counts`.
bool strips_find_live_bands(const Strips *strips, bool finds_spoilt, PixelCounts *counts, Error *error);

// Makes room for a strip. Where there are many, it first copies the cube into a file that suits them.
bool strips_open(Strips *strips, const char *route, Error *error);
void strips_close(Strips *strips);

Window strips_window_of(const Strips *strips, int64_t first_group, int64_t groups);
// Fills the strip with the columns of the groups from end_group on, and adds what it sees to `counts`.
bool strips_fill_next(Strips *strips, PixelCounts *counts, ProgressSpan span, Error *error);
