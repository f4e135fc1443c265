// The calls that the GPU module exports. Everything above them is ordinary C that runs without CUDA.
#pragma once

#include "gpu/array_step.h"
#include "gpu/step.h"

#define DEVICE_CALLS_SYMBOL "hsicov_device_calls"
#define DEVICE_CALLS_VERSION HSICOV_VERSION "-7" // the module and the program must be of one build

typedef enum {
    FAULT_OTHER,
    FAULT_NO_DRIVER,
    FAULT_DRIVER_MISMATCH,
    FAULT_NOT_READY,
    FAULT_NOT_PERMITTED,
    FAULT_BUSY,
    FAULT_NO_DEVICE,
    FAULT_NO_CUBLAS,
    FAULT_ARCHITECTURE,
    FAULT_NO_INT8,
    FAULT_MEMORY,
    FAULT_TIMEOUT,
    FAULT_NOT_THERE,
} FaultKind;

typedef struct {
    FaultKind kind;
    char text[256]; // in the words of CUDA or cuBLAS
} Fault;

typedef struct {
    char name[256];
    int64_t total_bytes;
    int major, minor;
    bool watchdog;
    int fp64_ratio; // how many times slower than float32
    int pci_domain, pci_bus, pci_device;
} DeviceFacts;

// Work in a queue runs in order, some time after it is put there.
typedef enum { QUEUE_COPY, QUEUE_COMPUTE, QUEUE_INSPECT, QUEUE_COUNT } Queue;

typedef enum { GEMM_INT8, GEMM_FLOAT, GEMM_DOUBLE } GemmType;

// For each of `batch`: c (m x n) = a b, where either may be transposed. Column-major and dense but for the
// leading sizes; strides count entries. GEMM_INT8 gives int32.
typedef struct {
    GemmType type;
    bool transpose_a, transpose_b;
    int m, n, k, batch;
    const void *a, *b;
    void *c;
    int a_lead, b_lead;
    int64_t a_stride, b_stride, c_stride;
} Gemm;

enum { TIMED_EVENTS = 32 }; // `elapsed` takes only events below this

typedef struct Device Device;

// Any thread may call these. The caller keeps calls that queue work on one device from overlapping.
typedef struct {
    const char *version;
    bool (*count)(int *count, Fault *fault);
    bool (*describe)(int index, DeviceFacts *facts, Fault *fault);
    Device *(*open)(int index, Fault *fault);
    void (*close)(Device *device);

    // Makes the cuBLAS handle, and events numbered from 0, unless they are there.
    bool (*prepare)(Device *device, int events, Fault *fault);
    bool (*free_bytes)(Device *device, int64_t *bytes, Fault *fault);
    void *(*allocate)(Device *device, int64_t bytes, Fault *fault);
    void (*release)(Device *device, void *memory); // once all queues are idle
    // Copies to and from host memory work whether it is pinned or not, but only if it is do they overlap.
    bool (*pin)(Device *device, void *memory, int64_t bytes, Fault *fault);
    void (*unpin)(Device *device, void *memory); // once all queues are idle

    bool (*upload)(Device *device, Queue queue, void *to, const void *from, int64_t bytes, Fault *fault);
    bool (*download)(Device *device, Queue queue, void *to, const void *from, int64_t bytes, Fault *fault);
    // Checks that an array of the caller's lies on this card, and has the queue wait for the caller's stream.
    bool (*follow)(Device *device, Queue queue, const void *array, void *stream, Fault *fault);
    bool (*launch_on_array)(Device *device, Queue queue, const ArrayStep *step, Fault *fault);
    // These three use QUEUE_COMPUTE.
    bool (*zero)(Device *device, void *memory, int64_t bytes, Fault *fault);
    bool (*launch)(Device *device, GpuStage stage, const GpuStep *step, Fault *fault);
    bool (*gemm)(Device *device, const Gemm *gemm, Fault *fault);

    // An event is reached when the work queued before it is done, or at once if it was never recorded.
    bool (*record)(Device *device, Queue queue, int event, Fault *fault);
    bool (*hold)(Device *device, Queue queue, int event, Fault *fault);             // the queue waits for it
    bool (*wait)(Device *device, int event, Fault *fault);                          // the thread waits for it
    bool (*elapsed)(Device *device, int first, int last, double *ms, Fault *fault); // both reached
    bool (*finish)(Device *device, Fault *fault);                                   // waits for all queues
} DeviceCalls;
