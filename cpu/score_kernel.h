// The kernels that apply a projection to a tile of pixels, with a pixel in each lane.
#pragma once

#include "core/backend.h"
#include "cpu/split.h"

enum { MOST_TILE_PIXELS = 48, CHUNK_BANDS = 64 }; // a chunk of a tile stays in the L1 cache

typedef struct {
    const Task *task;
    const Block *block;
    const Projection *projection;
    const Split *split;   // or NULL
    int64_t first, count; // of the block's listed pixels
} ScoreTile;

// Each has rows of MOST_TILE_PIXELS values, and is aligned to 64 bytes.
typedef struct {
    double *chunk;    // CHUNK_BANDS rows
    double *axes;     // a row for each row of weights
    double *along;    // a row for each direction
    float *residuals; // with a split: a row for each band
} ScoreScratch;

typedef struct {
    KernelChoice choice;
    bool (*usable)(void);
    int64_t pixels; // in a tile
    void (*score)(const ScoreTile *tile, const ScoreScratch *scratch);
} ScoreKernel;

extern const ScoreKernel scores_avx2, scores_avx512; // on x86-64 only

// The best that this choice allows. NULL leaves projections to BLAS.
const ScoreKernel *score_kernel_find(KernelChoice choice);
