// A copy of some of a cube's spectra in a temporary file, which reads as a cube of one line.
#pragma once

#include "engine/model/nearest.h"
#include "stream/plan.h"

typedef struct {
    Source source;
    Staged *file;
    const int64_t *bands; // of the cube, that it holds
    int64_t band_count;
} Shortlist;

// Makes room for `count` pixels of the cube, in these bands. Close it after a failure too.
bool shortlist_open(Shortlist *list, const Cube *cube, const int64_t *bands, int64_t band_count,
                    int64_t count, Error *error);
void shortlist_close(const Shortlist *list);

// The work of copying the pixels that a pass reads to their places in the list.
typedef struct {
    Work work;
    const Shortlist *list;
    const TempCube *places; // an int32 for each pixel of the cube
    Arena arena;
    int32_t *room; // for the places of a block, for each worker
    int64_t block_pixels;
} Copying;

// `task` is any that has all the list's bands. Its back end only lends its buffers.
Copying shortlist_copying(const Shortlist *list, const TempCube *places, Task task, PixelCounts *counts);

// Turns a selection of the cube into the same one of the list.
void shortlist_select(const Shortlist *list, Selection *selection);
