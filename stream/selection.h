// The pixels that a run takes from one cube.
#pragma once

#include "stream/layers.h"

#include "core/validity.h"

// Where to look for fill that the validity does not cover. All zeros looks for none.
typedef struct {
    bool near_miss; // floats just beside the declared fill
    bool spectra;   // pixels that are all one fill value, and spectra that fill a corner
    bool has_likely;
    double likely; // a value that is counted wherever it lies
} FillSearch;

typedef struct {
    const Source *source;
    const int64_t *bands; // as many as the task has
    Window bounds;
    Nodata nodata;     // what the file and the settings make invalid
    Validity validity; // the same, for the bits of its type

    const bool *good; // for each of the cube's bands, where the bad ones are to cost no pixel; or NULL

    FillSearch fill_search;
    Layers layers;
    const Source
        *groups; // if it is set, each pixel's group as an int32 or NOT_CHOSEN, in place of the layers
} Selection;

// Whether one of its files must be read in order, by one reader.
static inline bool selection_is_sequential(const Selection *selection)
{
    bool sequential = selection->source->cube.sequential;
    for (int64_t i = 0; i < selection->layers.count; i++)
        sequential |= selection->layers.items[i].source->cube.sequential;
    return sequential;
}

// Whether reading it is a mere copy.
static inline bool selection_is_in_memory(const Selection *selection)
{
    bool in_memory = !selection->source->cube.file_count && !selection_is_sequential(selection);
    for (int64_t i = 0; i < selection->layers.count; i++)
        in_memory &= !selection->layers.items[i].source->cube.file_count;
    return in_memory;
}
