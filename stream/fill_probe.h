// Looks in a screened block for signs of fill that the file does not declare. It rejects no pixel itself.
#pragma once

#include "core/backend.h"
#include "core/counts.h"
#include "stream/invalid.h"
#include "stream/selection.h"

// Each thread has a probe of its own.
typedef struct {
    FillSearch search;
    Window bounds;   // of the whole run
    int64_t sampled; // values, in all blocks
} FillProbe;

typedef struct {
    const Block *block;
    const Slab *slab; // its values
    const Validity *validity;
    const int32_t *groups; // for each pixel of the slab; NOT_CHOSEN if it does not count
    uint8_t *scratch;      // a byte for each pixel of the slab
    PixelCounts *counts;   // of this block; they take the signs
} ProbedBlock;

void fill_probe_block(FillProbe *probe, const ProbedBlock *probed);
// What a GPU must look for in a block that lies there. It may point to `room`.
Inspection fill_probe_search(const FillProbe *probe, const Validity *validity, BitRange *room);
