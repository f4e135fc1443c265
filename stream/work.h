// What a pass does with its blocks. The stream and the planner know a work only by this table.
#pragma once

#include "core/counts.h"
#include "stream/grid.h"

typedef struct Work Work;

// The pass that a work is about to take part in.
typedef struct {
    const Plan *plan;
    Grid grid;
    int64_t groups;
} WorkStart;

struct Work {
    const char *name; // for the log: "summing"
    Task task;
    Backend *backend; // it is set and opened before the pass begins
    // They grow as blocks are read. Bands that are already live in them are required of every pixel.
    PixelCounts *counts;

    // The memory that it takes for each worker, beside the back end's: outright, and for each pixel of a
    // block.
    int64_t worker_bytes, pixel_bytes;
    int64_t outputs; // the floats that it gives a sink for each pixel, which the plan may find stripes for
    bool reads_cube; // each worker has a further reader for it, so a file that is read in order gets only one
                     // worker
    bool keeps_order; // its rounding depends on which worker gets which block

    // Any of these may be NULL. Workers call `take` at once, for every block, even one that lists no pixel.
    // `groups` has the group of each pixel of block->read, or NOT_CHOSEN.
    bool (*begin)(Work *work, WorkStart start, Error *error);
    bool (*take)(Work *work, int worker, const Block *block, const int32_t *groups, Error *error);
    bool (*has_enough)(const Work *work);    // ends the pass early; the counts are locked while it is asked
    bool (*flush)(Work *work, Error *error); // completes the result of the blocks so far
    void (*end)(Work *work);                 // is called after a failure too
};

enum { MOST_WORKS = 2 };

// All take the same bands. Blocks are read into the first one's buffers, and its task chooses the device.
typedef struct {
    Work *items[MOST_WORKS];
    int count;
} Works;

static inline Works works_of(Work *work)
{
    return (Works){{work}, 1};
}

// Stands in for the back end of a work that does no arithmetic. The stream then has buffers of its own.
extern Backend reading_only;
