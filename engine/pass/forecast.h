// Whether the GPU would finish before the CPU, worked out without starting CUDA.
#pragma once

#include "stream/plan.h"

typedef struct {
    int64_t pixels; // in this cube, and in those to come
    bool movable;   // may begin on the CPU, and end on the GPU
} WorkLeft;

// One reading of the request's cube, on one device.
static inline WorkLeft work_in(const PlanRequest *request)
{
    return (WorkLeft){request->selection.bounds.lines * request->selection.bounds.samples, false};
}

typedef enum { GPU_OFF, GPU_STARTED, GPU_OPEN } GpuState;
// How a card multiplies a task: at full speed, float32 as bytes, or in float64 that is slow.
typedef enum { SPEED_FULL, SPEED_DIGITS, SPEED_SLOW_FP64 } GpuSpeed;

typedef struct {
    const Backend *cpu;
    int cores;
    Pace pace; // of the CPU at this task; typical rates are used until enough is measured
    GpuState gpu;
    GpuSpeed speed;
    double link_rate; // bytes a second on the bus, or 0 if unknown
} DeviceEstimate;

bool forecast_favours_gpu(const DeviceEstimate *estimate, const PlanRequest *request, WorkLeft left);
