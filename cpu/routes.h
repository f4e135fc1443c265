// The three kinds of work on the CPU. Each takes one run of a block at a time, for one worker.
#pragma once

#include "core/backend.h"
#include "cpu/float_kernel.h"
#include "cpu/kernel.h"
#include "cpu/score_kernel.h"

// Hands out the parts of one allocation, or with a NULL base only adds up their sizes.
typedef struct {
    char *base;
    int64_t used;
} Carver;

static inline void *carve(Carver *carver, int64_t count, size_t size)
{
    const int64_t at = carver->used;
    carver->used += round_up(count * (int64_t)size, 64);
    return carver->base ? carver->base + at : NULL;
}

// 8- and 16-bit integers, in 64-bit sums.
typedef struct {
    const Kernel *kernel;
    KernelSums totals;
    int64_t count;
    void *scratch;
    int16_t *staged; // bytes and differences as int16 pixels, for the kernel
    uint32_t *staged_pixels;
    int32_t *difference;
} ExactRoute;

#define EXACT_CAPACITY (INT64_C(1) << 28) // pixels, before 64 bits could overflow

void exact_layout(ExactRoute *route, const Task *task, const Kernel *kernel, Carver *carver);
void exact_add(ExactRoute *route, const Task *task, const Block *block, Run run);
// These move the route's sums into `moments`, or drop them if that is NULL. Drain every row first (threads
// may share the rows), and the sums last.
void exact_drain_rows(const ExactRoute *route, const Task *task, int64_t first, int64_t end,
                      Moments *moments);
void exact_drain_sums(ExactRoute *route, const Task *task, Moments *moments);

// Other types, in centred slices: through a float kernel, or else through BLAS.
typedef struct {
    const FloatKernel *kernel; // or NULL
    FloatSums sums;            // the products are not yet in the moments
    int64_t slices;            // that the products hold
    void *scratch;             // the kernel's, or the slice for BLAS
    float *single_slice, *single_products;
} RealRoute;

void real_layout(RealRoute *route, const Task *task, const FloatKernel *kernel, Carver *sums,
                 Carver *scratch);
// Updates the mean and count of `moments` at once. Its products may wait for real_drain.
void real_add(RealRoute *route, const Task *task, const Block *block, Run run, Moments *moments);
void real_drain(RealRoute *route, const Task *task, Moments *moments);

// Projections: through a kernel, or else through BLAS.
typedef struct {
    const ScoreKernel *kernel; // or NULL
    ScoreScratch scratch;
    int64_t room; // pixels in a slice for BLAS
    double *slice, *projected, *along;
} ProjectRoute;

bool project_has_few_rows(const Task *task);
void project_layout(ProjectRoute *route, const Task *task, const ScoreKernel *kernel, bool has_groups,
                    Carver *carver);
// `run` says what to score, as a tile does.
void project_run(const ProjectRoute *route, ScoreTile run);

// Pixels as doubles, in the order that reads the block fastest: entry (pixel, band) is at
// pixel * pixel_step + band * band_step, and one of the steps is 1.
typedef struct {
    double *values;
    int64_t pixel_step, band_step;
} PixelMatrix;

// Fills `values` with `count` observations less `origin`, leaving room for `room` pixels.
PixelMatrix gather(const Task *task, const Block *block, const uint32_t *pixels, int64_t count,
                   const double *origin, double *values, int64_t room);

// How many of `count` listed pixels, from the first on, lie side by side in a band of BIL or BSQ.
static inline int64_t adjacent_pixels(const uint32_t *pixels, int64_t count)
{
    int64_t length = 1;
    while (length < count && pixels[length] == pixels[0] + length)
        length++;
    return length;
}

// A length that cuts `count` into the fewest, and nearly equal, slices of at most `most`.
static inline int64_t slice_length(int64_t count, int64_t most, int64_t multiple)
{
    return min64(most, round_up(divide_up(count, divide_up(count, most)), multiple));
}
