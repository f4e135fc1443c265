// Blocks of pixels, and the table that a device fills in to take them.
#pragma once

#include "core/card_array.h"
#include "core/moments.h"
#include "core/task.h"

#include <stdatomic.h>

// How the work is cut to fit the budgets.
typedef struct {
    int workers;
    int64_t block_lines, block_samples;
    int64_t block_pixels;    // the most that a buffer holds, a halo included
    int64_t groups;          // in one pass
    int64_t gathered_pixels; // how many a back end may collect before it sums them group by group
    int64_t stripe_rows;     // rows of blocks whose scores are written together; 0 for each block by itself
    bool tiled;              // blocks start at the corner of the window, wherever the file's chunks lie
    int64_t host_bytes, device_bytes;
} Plan;

// Some of a block's listed pixels, all of one group.
typedef struct {
    int64_t group, first, count;
} Run;

// The distances between a block's scores. A back end that offloads keeps those of a pixel together.
typedef struct {
    int64_t pixel, output;
} ScoreSteps;

// Values as the file has them, and which of them count. The three arrays lie in one buffer, in this order.
typedef struct {
    const void *values;
    const uint32_t *pixels; // where each pixel's first band is in `values`; rising within a run
    float *scores;          // of a projection: task_outputs for each listed pixel
    int64_t pixel_count;
    const Run *runs; // by rising group; none is empty
    int64_t run_count;
    Strides strides;    // either `band` or `sample` is 1
    int64_t neighbour;  // with differences: how far on in `values` the other pixel is
    int64_t live_bands; // see moments_admit; a dead band may hold anything
    Window window;      // the pixels that are to be summed or scored
    Window read;        // `window` with its halo, which is what `values` holds
    // It turns true once the pass has failed or is cancelled, so that a long block may be left unfinished.
    const atomic_bool *abandoned;
    ScoreSteps score_steps;
    CardWindow on_card; // stands in for `values` if they lie on a GPU
    // If the scores stay on the GPU, this is where they go. Pixels that are not listed get NaN.
    CardWindow raster;
    bool fetches_scores; // such scores are also copied into `scores`
} Block;

// Where a pixel is among those of block->read, counted line by line.
static inline int64_t block_position_at(const Block *block, uint32_t at)
{
    const uint32_t line_stride = (uint32_t)block->strides.line;
    return at / line_stride * block->read.samples + at % line_stride / (uint32_t)block->strides.sample;
}

static inline int64_t block_position(const Block *block, int64_t index)
{
    return block_position_at(block, block->pixels[index]);
}

// Where the parts of a buffer start. Vector loads may run up to 64 bytes past the values.
typedef struct {
    int64_t pixels, scores, end;
} BufferLayout;

static inline BufferLayout buffer_layout(const Task *task, int64_t pixels)
{
    const int64_t list = round_up(task->on_card ? 0 : pixels * task->bands * type_bytes(task->type), 64) + 64;
    const int64_t scores = list + round_up(pixels * (int64_t)sizeof(uint32_t), 64);
    return (BufferLayout){list, scores,
                          scores + round_up(pixels * task_outputs(task) * (int64_t)sizeof(float), 64)};
}

typedef struct {
    int64_t host, device;
} Footprint;

// Calls that name a worker may run at once for different workers. No others overlap.
typedef struct Backend {
    const char *name;         // "cpu", "gpu:0"
    bool repeatable;          // rounds the same way each time, if each worker is given the same blocks
    bool offloads;            // the arithmetic runs on a device, so that the workers only read
    bool slow_fp64;           // float64 is many times slower than float32
    bool exact_in_fp64;       // 8- and 16-bit integers are multiplied as float64
    bool float32_in_int8;     // float32 is summed as bytes, to the accuracy of float64
    const char *caveat;       // why it is slower than it could be, since `open`; or NULL
    double link_rate;         // bytes a second on the bus to the device, or 0 if unknown
    int64_t device_free;      // bytes, on the fullest device
    int64_t device_taken;     // bytes, measured at the last flush
    double longest_launch_ms; // since `begin`, measured at the last flush

    // The calls below take only tasks that the back end supports.
    bool (*supports)(const struct Backend *backend, const Task *task);
    // A guess at the time that `threads` workers need for the arithmetic, where the back end does not
    // offload it. `runs` counts the changes of group.
    double (*seconds)(const struct Backend *backend, const Task *task, int64_t pixels, int64_t runs,
                      int threads);
    int64_t (*best_pixels)(const struct Backend *backend, const Task *task); // in a block
    // Returns whether it is as quick on blocks that have only a few pixels of each group. NULL means that it
    // never is.
    bool (*mixes_groups)(const struct Backend *backend, const Task *task);
    Footprint (*footprint)(const struct Backend *backend, const Task *task, const Plan *plan);
    // Names the arithmetic for messages, such as "avx2" or "int8 gemm".
    const char *(*route)(const struct Backend *backend, const Task *task);

    // All allocation happens here. After STATUS_MEMORY, close and try a smaller plan.
    bool (*open)(struct Backend *backend, const Task *task, const Plan *plan, Error *error);
    // Starts from nothing, with `totals` or `projections` for each of up to plan->groups groups.
    bool (*begin)(struct Backend *backend, Moments *totals, const Projection *projections, int64_t groups,
                  Error *error);
    // Where the worker is to read its next block.
    void *(*buffer)(struct Backend *backend, int worker, Error *error);
    // Asks about values that lie on a card. The answer lasts until the worker's next inspection of that kind.
    // After a failure it is zeros, and the flush fails.
    const void *(*inspect)(struct Backend *backend, int worker, const Inspection *inspection);
    // A projection's scores are ready on return. Moments may stay inside until flush.
    bool (*add)(struct Backend *backend, int worker, const Block *block, Error *error);
    // Brings all that was added into the totals. After a failure they are worthless.
    bool (*flush)(struct Backend *backend, Error *error);
    void (*close)(struct Backend *backend); // undoes open, even a failed one
    void (*destroy)(struct Backend *backend);
} Backend;

// Ends a back end, whether it is open or not. Takes NULL.
static inline void backend_free(Backend *backend)
{
    if (!backend)
        return;
    backend->close(backend);
    backend->destroy(backend);
}
