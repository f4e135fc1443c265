#include "engine/pass/forecast.h"

// These were measured on an H100 and its host.
#define START_SECONDS 0.33   // the driver and a context, and to stop them
#define OPEN_SECONDS 0.05    // pinning, and cuBLAS's kernels
#define USUAL_LINK_RATE 63e9 // PCIe 5 x16
#define LINK_EFFICIENCY (45.0 / 63)
#define READ_BYTES_PER_SECOND 5e9        // a thread, from the page cache
#define GATHERED_VALUES_PER_SECOND 2.5e8 // by a thread, where each value lies in a cache line of its own
enum { NARROW_COLUMNS = 8 };             // Groups of fewer columns than this do not fill a vector.

// The last two are guesses for a mid-range GeForce.
static const double products_per_second[] = {
    [SPEED_FULL] = 1e13, [SPEED_DIGITS] = 1e12, [SPEED_SLOW_FP64] = 1.5e11};

#define LEAST_MEASURED_SECONDS 0.015 // a shorter measurement of the CPU is not trusted

static double pixel_bytes(const Task *task)
{
    return (double)(task->bands * type_bytes(task->type));
}

static Pace typical_pace(const DeviceEstimate *estimate, const PlanRequest *request, int64_t pixels)
{
    const Layers *layers = &request->selection.layers;
    const int64_t run_pixels = layers->column_width ? COLUMN_RUN_PIXELS : GROUP_RUN_PIXELS;
    const int64_t runs = layers->groups == 1 ? 0 : pixels / run_pixels;
    const bool gathers = plan_task(request)->kind == TASK_PROJECT && layers->column_width &&
                         layers->column_width < NARROW_COLUMNS &&
                         request->selection.source->cube.interleave != INTERLEAVE_BIP;
    const double gathering = gathers * (double)pixels * (double)plan_task(request)->bands /
                             GATHERED_VALUES_PER_SECOND / estimate->cores;
    return (Pace){
        (double)pixels,
        (double)pixels * pixel_bytes(plan_task(request)) / READ_BYTES_PER_SECOND / estimate->cores,
        gathering + estimate->cpu->seconds(estimate->cpu, plan_task(request), pixels, runs, estimate->cores)};
}

bool forecast_favours_gpu(const DeviceEstimate *estimate, const PlanRequest *request, WorkLeft left)
{
    if (left.pixels <= 0)
        return false;
    const Task *task = plan_task(request);
    const Pace pace = estimate->pace.reading + estimate->pace.adding >= LEAST_MEASURED_SECONDS
                          ? estimate->pace
                          : typical_pace(estimate, request, left.pixels);
    // Seconds for one pixel. The GPU is fed by the same reads, so a slow disk holds it back too.
    const double cpu = (pace.reading + pace.adding) / pace.pixels;
    const double multiplying =
        (double)(task->bands * (task->kind == TASK_PROJECT ? task->shape.rows : task->bands)) /
        products_per_second[estimate->speed];
    const double bus = LINK_EFFICIENCY * (estimate->link_rate > 0 ? estimate->link_rate : USUAL_LINK_RATE);
    const double gpu = fmax(fmax(pace.reading / pace.pixels, pixel_bytes(task) / bus), multiplying);

    const double price =
        (estimate->gpu == GPU_OFF ? START_SECONDS : 0) + (estimate->gpu == GPU_OPEN ? 0 : OPEN_SECONDS);
    return (double)left.pixels * (cpu - gpu) > price;
}
