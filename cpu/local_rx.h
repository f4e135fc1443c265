// Local RX: each pixel's distance from the ring of pixels around it.
#pragma once

#include "cpu/distances.h"
#include "cpu/routes.h"

// One place in a tile or its halo. A spectrum is the projected values, a 1, and zeros up to a whole vector.
typedef struct {
    const double *spectrum;   // NULL if the pixel does not count
    const double *background; // the same, or all zeros if the pixel is in nobody's background
    float *score;
} TilePixel;

// The moments of a square window, which slides over a tile. Moments are the sum of the spectra, and then, if
// the covariance is local, a lower triangle of their products whose rows are padded to whole vectors.
typedef struct {
    int64_t size;
    Window track;   // the lines that the window is on, and the samples that it will pass over
    int64_t sample; // where it starts now
    Lanes *columns; // the moments of each column of the track
    Lanes *total;
} SlidingWindow;

typedef struct {
    int32_t *places; // for each pixel that was read: its place in the block's list, or -1
    uint32_t *line_pixels;
    double *origin, *slice, *spectra, *zeros, *centred;
    double *squares; // for each axis: the sum of the squares in the tile's background
    TilePixel *pixels;
    SlidingWindow inner, outer;
    Lanes *ring; // moments
    DistanceBatch batch;
    Lanes *least_pivots;
} LocalRoute;

void local_rx_layout(LocalRoute *route, const Task *task, int64_t block_pixels, Carver *carver);
// Scores the listed pixels that lie in block->window, which is made of whole tiles.
void local_rx_block(LocalRoute *route, const Task *task, const Block *block, const Projection *projection);
