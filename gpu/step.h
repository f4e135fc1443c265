// One step of work on a GPU. What each thread of each kernel does in it is plain C (gpu/stages.h), so that
// the tests' fake device runs the same code.
//
// A step takes slices of a few blocks' pixels. Each slice becomes a matrix with a row for each band and a
// last row of ones; cuBLAS multiplies it by itself; and the products are folded into the moments.
#pragma once

#include "core/cell.h"
#include "core/digits.h"
#include "core/projection.h"
#include "core/samples.h"

// A route is the arithmetic by which a task is done.
typedef enum {
    ROUTE_INT8,     // exact: each value is cut into signed bytes, a row for each
    ROUTE_FP64,     // exact: small integers in doubles
    ROUTE_DOUBLE,   // doubles less their slice's mean; one more pixel makes up for its gap to the group's
    ROUTE_SINGLE,   // the same in floats
    ROUTE_DIGITS,   // float32 less its slice's mean, cut into signed bytes as core/digits.h says
    ROUTE_PROJECT,  // doubles less a projection's mean
    ROUTE_FEW_ROWS, // a projection without cuBLAS, in which each pixel has the weights of its own group
} GpuRoute;

typedef enum {
    STAGE_SUM,        // adds up each chunk of a slice's pixels
    STAGE_SLICES,     // adds up the chunks of each slice
    STAGE_MEANS,      // joins the slices' means to those of their groups
    STAGE_REMAINDERS, // measures what cutting floats into digits would lose
    STAGE_JUDGE,      // marks the slices that would lose too much, and so need float64
    STAGE_GATHER,     // turns the slices into matrices for cuBLAS
    STAGE_FOLD,       // adds the products into the moments
    STAGE_WEIGH,      // multiplies pixels by a few rows of weights, without cuBLAS
    STAGE_SCORE       // turns the products with the weights into scores
} GpuStage;

// A chunk is the pixels, or the bands, that one thread adds up.
enum { MAX_SLICES = 96, CHUNK = 32 };
enum { GATHERED_RUN = 16 }; // the pixels that one thread gathers; it divides the length of every slice

// A slice is some pixels of one group that lie together in one list.
typedef struct {
    uint32_t block; // where the values start in step.values, in 32-bit words
    uint32_t first; // likewise, where these pixels start in step.slots
    int32_t count, group;
    int32_t band_stride, neighbour;
    int64_t before; // the pixels that the group has so far
} StepSlice;

typedef struct {
    double sum, lowest, highest; // of the values less the slice's first
} ChunkSum;

typedef struct {
    double origin, offset; // the slice's first value, and its mean less that
    double gap;            // see cell_join_mean
} Centre;

typedef struct {
    double squares, remainder_squares; // see digits_suffice
} ChunkSquares;

typedef struct {
    GpuRoute route;
    SampleType type;
    int32_t bands;
    int32_t side;   // the bands and the row of ones, rounded up to 16
    int32_t digits; // the rows of bytes that stand for a band; 1 on routes that have none
    int32_t bias;   // ROUTE_INT8 takes it from each value
    ProjectionShape shape;

    const uint32_t *slots; // the blocks on the card
    // The blocks' values. This equals `slots`, unless the step's one block is read where it lies in the
    // caller's array.
    const char *values;
    // A projection has one block at a time.
    float *scores;
    uint32_t list_start;
    bool tagged;       // each pixel's group was sent in the place of its first score
    bool bands_adjoin; // a pixel's bands lie side by side, so neighbouring threads gather them

    void *matrix;     // [slice][side x digits][length], or see is_by_pixel
    void *products;   // [slice][panel_rows x digits][panel's end x digits], or [slice][part][rows][length]
    ChunkSum *chunks; // [slice][chunk][band]
    Centre *centres;  // [slice][band]
    Cell *cells;      // [group][cell]
    double *models;   // [group][projection_size]
    // ROUTE_DIGITS only.
    DigitGrid *grids;      // [slice][band]
    ChunkSquares *squares; // [slice][chunk][band]
    int32_t *needs_fp64;   // [slice]

    int32_t panel_first, panel_rows; // the rows of the triangle being made
    int32_t length;                  // of each slice, padded with zeros
    int32_t slice_count, group_count;
    uint8_t group_starts[MAX_SLICES + 1]; // where each group's slices begin, and the last one's end
    StepSlice slices[MAX_SLICES];
} GpuStep;

PORTABLE bool is_centred(GpuRoute route)
{
    return route == ROUTE_DOUBLE || route == ROUTE_SINGLE || route == ROUTE_DIGITS;
}

PORTABLE bool is_projection(GpuRoute route)
{
    return route == ROUTE_PROJECT || route == ROUTE_FEW_ROWS;
}

// Returns whether the matrix is [slice][length][side] instead, so that threads with neighbouring bands write
// side by side.
PORTABLE bool is_by_pixel(const GpuStep *step)
{
    return step->bands_adjoin && step->route != ROUTE_INT8 && step->route != ROUTE_DIGITS &&
           step->shape.form != WEIGHTS_DIAGONAL;
}

PORTABLE int64_t model_size(const GpuStep *step)
{
    return projection_size(step->shape, step->bands);
}

PORTABLE Projection model_of(const GpuStep *step, int64_t group)
{
    return projection_at(step->models + group * model_size(step), step->shape, step->bands);
}

PORTABLE int32_t output_count(const GpuStep *step)
{
    return (int32_t)shape_outputs(step->shape);
}

PORTABLE int32_t chunk_count(const GpuStep *step)
{
    return (step->length + CHUNK - 1) / CHUNK;
}

// A projection's products come in this many parts, to be added up.
PORTABLE int32_t part_count(const GpuStep *step)
{
    return step->route == ROUTE_FEW_ROWS ? (step->bands + CHUNK - 1) / CHUNK : 1;
}

PORTABLE const void *values_of(const GpuStep *step, StepSlice slice)
{
    return step->values + 4 * (int64_t)slice.block;
}

PORTABLE int64_t value_index(const GpuStep *step, StepSlice slice, int32_t p, int32_t band)
{
    return step->slots[slice.first + (uint32_t)p] + (int64_t)band * slice.band_stride;
}

PORTABLE double observe(const GpuStep *step, StepSlice slice, int32_t p, int32_t band, double origin)
{
    return observation_minus(values_of(step, slice), step->type, value_index(step, slice, p, band),
                             slice.neighbour, origin);
}
