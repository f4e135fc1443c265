// What is worked out for each pixel.
#pragma once

#include "core/cube.h"
#include "core/projection.h"
#include "core/settings.h"

typedef enum {
    TASK_SUM,             // the moments of the values
    TASK_SUM_DIFFERENCES, // the moments of each pixel less its neighbour, for noise
    TASK_PROJECT,         // scores
    TASK_LOCAL_RX,        // scores against the pixels around each
    TASK_READ,            // nothing: the pixels are only read and screened
} TaskKind;

// Every card supports the same tasks, so this is known before CUDA is started.
static inline bool task_runs_on_gpu(TaskKind kind)
{
    return kind == TASK_SUM || kind == TASK_SUM_DIFFERENCES || kind == TASK_PROJECT;
}

// How products are made and added up: in integers, in float64, or in float32 with float64 sums.
typedef enum { ARITHMETIC_EXACT, ARITHMETIC_DOUBLE, ARITHMETIC_SINGLE } Arithmetic;

// The lines and samples around a block that its pixels' results depend on.
typedef struct {
    int64_t above, below, left, right;
} Halo;

// `window` with its halo, as far as `bounds` allows.
static inline Window halo_around(Halo halo, Window window, Window bounds)
{
    const Window grown = {window.line - halo.above, window.lines + halo.above + halo.below,
                          window.sample - halo.left, window.samples + halo.left + halo.right};
    return window_intersection(grown, bounds);
}

// What windows of an odd `size` cover, one for each pixel of `pixels`. At an edge of `bounds` a window slides
// inwards, and keeps its size.
static inline Window window_sliding_over(Window pixels, int64_t size, Window bounds)
{
    const int64_t reach = size / 2, bottom = bounds.line + bounds.lines,
                  right = bounds.sample + bounds.samples;
    const int64_t line = min64(max64(pixels.line - reach, bounds.line), bottom - size);
    const int64_t sample = min64(max64(pixels.sample - reach, bounds.sample), right - size);
    const int64_t lines = min64(pixels.line + pixels.lines + reach, bottom) - line;
    const int64_t samples = min64(pixels.sample + pixels.samples + reach, right) - sample;
    return (Window){line, max64(lines, size), sample, max64(samples, size)};
}

typedef struct {
    LocalWindows windows;
    LocalStatistic statistic;
    int64_t ddof;
    double shrinkage;
} LocalRx;

static inline LocalRx local_rx_of(const Settings *settings)
{
    return (LocalRx){settings->window, settings->local, settings->ddof, settings->shrinkage};
}

static inline bool local_rx_equal(const LocalRx *a, const LocalRx *b)
{
    const bool same_windows = a->windows.inner == b->windows.inner && a->windows.outer == b->windows.outer;
    return same_windows && a->statistic == b->statistic && a->ddof == b->ddof && a->shrinkage == b->shrinkage;
}

// The fewest pixels that give a window the statistics that it needs, along so many axes.
static inline int64_t local_rx_fewest_pixels(const LocalRx *local, int64_t axes)
{
    if (local->statistic == LOCAL_MEAN)
        return 1;
    return local->shrinkage > 0 ? 2 : axes + 1;
}

typedef struct {
    TaskKind kind;
    int64_t bands;
    SampleType type;
    Arithmetic arithmetic;
    bool on_card; // the values lie on a GPU already
    Halo halo;
    ProjectionShape shape; // only tasks with scores have one
    // The whitening scores so many pixels that it pays to do most of it in float32.
    bool may_split;
    // These two are for TASK_LOCAL_RX, whose blocks are made of whole square tiles, counted from the corner
    // of the bounds.
    LocalRx local;
    int64_t tile;
} Task;

// Where the other pixel of a difference lies.
static inline Halo halo_of_noise(Noise noise)
{
    return (Halo){.below = noise != NOISE_NONE && noise != NOISE_RIGHT,
                  .left = noise == NOISE_LOWER_LEFT,
                  .right = noise == NOISE_LOWER_RIGHT || noise == NOISE_RIGHT};
}

static inline Task task_sum(int64_t bands, SampleType type, Arithmetic arithmetic, Noise noise)
{
    const TaskKind kind = noise == NOISE_NONE ? TASK_SUM : TASK_SUM_DIFFERENCES;
    return (Task){
        .kind = kind, .bands = bands, .type = type, .arithmetic = arithmetic, .halo = halo_of_noise(noise)};
}

static inline Task task_project(int64_t bands, SampleType type, ProjectionShape shape)
{
    return (Task){TASK_PROJECT, bands, type, ARITHMETIC_DOUBLE, .shape = shape};
}

// The statistics are taken along the `rows` of a projection's weights.
static inline Task task_local_rx(int64_t bands, SampleType type, int64_t rows, LocalRx local)
{
    const int64_t reach = local.windows.outer / 2;
    Task task = task_project(bands, type, (ProjectionShape){SCORE_ENERGY, .rows = rows});
    task.kind = TASK_LOCAL_RX;
    task.halo = (Halo){reach, reach, reach, reach};
    task.local = local;
    // Tiles grow with the window, so that their halos stay a fixed share of the work.
    task.tile = max64(32, 4 * reach);
    return task;
}

static inline bool task_has_scores(const Task *task)
{
    return task->kind == TASK_PROJECT || task->kind == TASK_LOCAL_RX;
}

// The pixels that are read for the results of `window`.
static inline Window task_reads(const Task *task, Window window, Window bounds)
{
    if (task->kind == TASK_LOCAL_RX)
        return window_sliding_over(window, task->local.windows.outer, bounds);
    return halo_around(task->halo, window, bounds);
}

static inline int64_t task_outputs(const Task *task)
{
    return shape_outputs(task->shape);
}
