// The device calls, on the CUDA runtime and cuBLAS. With kernels.cu, this is the module.
#include "base/clock.h"
#include "gpu/device.h"
#include "gpu/kernels.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct Device {
    int index;
    cudaStream_t queues[QUEUE_COUNT];
    cublasHandle_t blas;
    cudaEvent_t callers_work, *events;
    int event_count;
    pthread_t loader;
    bool loading;
};

// Loading cuBLAS takes as long as making a context, so it is done meanwhile, and only once a card is found.
static struct {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasSetMathMode) *set_math_mode;
    __typeof__(cublasGemmStridedBatchedEx) *gemm;
    __typeof__(cublasGetStatusName) *status_name;
    char failure[200];
} blas;

static void *find_in_blas(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function && !blas.failure[0])
        snprintf(blas.failure, sizeof blas.failure, "%s", dlerror());
    return function;
}

static void load_blas(void)
{
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    blas.create = find_in_blas(library, "cublasCreate_v2");
    blas.destroy = find_in_blas(library, "cublasDestroy_v2");
    blas.set_stream = find_in_blas(library, "cublasSetStream_v2");
    blas.set_math_mode = find_in_blas(library, "cublasSetMathMode");
    blas.gemm = find_in_blas(library, "cublasGemmStridedBatchedEx");
    blas.status_name = find_in_blas(library, "cublasGetStatusName");
}

static void *load_blas_once(void *unused)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_blas);
    return unused;
}

static bool fault_of(Fault *fault, FaultKind kind, const char *text)
{
    fault->kind = kind;
    snprintf(fault->text, sizeof fault->text, "%s", text);
    return false;
}

static FaultKind kind_of(cudaError_t status)
{
    switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorJitCompilerNotFound:
        return FAULT_NO_DRIVER;
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice:
        return FAULT_DRIVER_MISMATCH;
    case cudaErrorSystemNotReady:
    case cudaErrorInitializationError:
    case cudaErrorMpsConnectionFailed:
    case cudaErrorMpsServerNotReady:
        return FAULT_NOT_READY;
    case cudaErrorNotPermitted:
    case cudaErrorOperatingSystem:
    case cudaErrorDeviceNotLicensed:
        return FAULT_NOT_PERMITTED;
    case cudaErrorDevicesUnavailable:
    case cudaErrorDeviceAlreadyInUse:
    case cudaErrorMpsMaxClientsReached:
    case cudaErrorMpsMaxConnectionsReached:
        return FAULT_BUSY;
    case cudaErrorNoDevice:
        return FAULT_NO_DEVICE;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return FAULT_ARCHITECTURE;
    case cudaErrorMemoryAllocation:
        return FAULT_MEMORY;
    case cudaErrorLaunchTimeout:
        return FAULT_TIMEOUT;
    default:
        return FAULT_OTHER;
    }
}

static bool check(cudaError_t status, Fault *fault)
{
    if (status == cudaSuccess)
        return true;
    cudaGetLastError(); // or cuBLAS would take a refused allocation for its own failure
    return fault_of(fault, kind_of(status), cudaGetErrorString(status));
}

static bool check_blas(const Device *device, cublasStatus_t status, Fault *fault)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return true;
    // cuBLAS often reports an earlier launch's failure as its own; the runtime knows the first.
    if (!check(cudaStreamSynchronize(device->queues[QUEUE_COMPUTE]), fault))
        return false;
    const char *text = blas.status_name(status);
    if (status == CUBLAS_STATUS_ALLOC_FAILED || status == CUBLAS_STATUS_NOT_INITIALIZED)
        return fault_of(fault, FAULT_MEMORY, text);
    return fault_of(fault, status == CUBLAS_STATUS_ARCH_MISMATCH ? FAULT_ARCHITECTURE : FAULT_OTHER, text);
}

// cudaSetDevice changes the card for all CUDA code on the thread, the caller's too. Setting the old device
// again would make a context on a card that nobody uses, so the driver's current context is put back instead.
static struct {
    __typeof__(cuCtxGetCurrent) *get;
    __typeof__(cuCtxSetCurrent) *set;
} contexts;

// The runtime has loaded the driver by the time that a device is opened.
static void load_contexts(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    contexts.set = driver ? dlsym(driver, "cuCtxSetCurrent") : NULL;
    contexts.get = contexts.set ? dlsym(driver, "cuCtxGetCurrent") : NULL;
}

static CUcontext current_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_contexts);
    CUcontext context = NULL;
    if (contexts.get)
        contexts.get(&context);
    return context;
}

static void restore_context(const CUcontext *context)
{
    if (contexts.get && current_context() != *context)
        contexts.set(*context);
}

// Every call that enters a device starts with this, which acts as the call returns.
#define KEEP_CALLERS_CARD                                                                                    \
    __attribute__((cleanup(restore_context), unused)) CUcontext callers = current_context()

// CUDA keeps the current device for each thread, and any thread may call.
static bool enter(const Device *device, Fault *fault)
{
    return check(cudaSetDevice(device->index), fault);
}

static bool count_devices(int *count, Fault *fault)
{
    return check(cudaGetDeviceCount(count), fault);
}

static bool describe(int index, DeviceFacts *facts, Fault *fault)
{
    struct cudaDeviceProp properties;
    int watchdog = 0, ratio = 0;
    if (!check(cudaGetDeviceProperties(&properties, index), fault) ||
        !check(cudaDeviceGetAttribute(&watchdog, cudaDevAttrKernelExecTimeout, index), fault) ||
        !check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, index), fault))
        return false;
    *facts = (DeviceFacts){.total_bytes = (int64_t)properties.totalGlobalMem,
                           .major = properties.major,
                           .minor = properties.minor,
                           .watchdog = watchdog,
                           .fp64_ratio = ratio,
                           .pci_domain = properties.pciDomainID,
                           .pci_bus = properties.pciBusID,
                           .pci_device = properties.pciDeviceID};
    snprintf(facts->name, sizeof facts->name, "%s", properties.name);
    return true;
}

static void join_loader(Device *device)
{
    if (device->loading)
        pthread_join(device->loader, NULL);
    device->loading = false;
}

// Nothing can be done about an error here, and the first one has been reported.
static void close_device(Device *device)
{
    KEEP_CALLERS_CARD;
    join_loader(device);
    cudaSetDevice(device->index);
    if (device->blas)
        blas.destroy(device->blas);
    for (int i = 0; i < device->event_count; i++)
        cudaEventDestroy(device->events[i]);
    if (device->callers_work)
        cudaEventDestroy(device->callers_work);
    for (size_t i = 0; i < COUNT_OF(device->queues); i++)
        if (device->queues[i])
            cudaStreamDestroy(device->queues[i]);
    free(device->events);
    free(device);
}

static Device *open_device(int index, Fault *fault)
{
    KEEP_CALLERS_CARD;
    Device *device = calloc(1, sizeof *device);
    if (!device) {
        fault_of(fault, FAULT_MEMORY, "out of host memory");
        return NULL;
    }
    device->index = index;
    device->loading = pthread_create(&device->loader, NULL, load_blas_once, NULL) == 0;
    bool ok = enter(device, fault) &&
              check(cudaEventCreateWithFlags(&device->callers_work, cudaEventDisableTiming), fault);
    // The host waits for an inspection, so that goes before other work.
    for (int i = 0; ok && i < QUEUE_COUNT; i++)
        ok = check(
            cudaStreamCreateWithPriority(&device->queues[i], cudaStreamNonBlocking, -(i == QUEUE_INSPECT)),
            fault);
    if (ok)
        return device;
    close_device(device);
    return NULL;
}

static bool create_blas(Device *device, Fault *fault)
{
    join_loader(device);
    load_blas_once(NULL);
    if (blas.failure[0])
        return fault_of(fault, FAULT_NO_CUBLAS, blas.failure);
    cublasHandle_t handle = NULL;
    if (!check_blas(device, blas.create(&handle), fault))
        return false;
    device->blas = handle;
    return check_blas(device, blas.set_stream(handle, device->queues[QUEUE_COMPUTE]), fault) &&
           check_blas(device, blas.set_math_mode(handle, CUBLAS_DEFAULT_MATH), fault);
}

static bool prepare(Device *device, int events, Fault *fault)
{
    KEEP_CALLERS_CARD;
    if (!enter(device, fault) || (!device->blas && !create_blas(device, fault)))
        return false;
    if (events <= device->event_count)
        return true;
    cudaEvent_t *grown = realloc(device->events, (size_t)events * sizeof(cudaEvent_t));
    if (!grown)
        return fault_of(fault, FAULT_MEMORY, "out of host memory");
    device->events = grown;
    for (; device->event_count < events; device->event_count++) {
        const unsigned flags = device->event_count < TIMED_EVENTS ? cudaEventDefault : cudaEventDisableTiming;
        if (!check(cudaEventCreateWithFlags(&grown[device->event_count], flags), fault))
            return false;
    }
    return true;
}

static bool free_bytes(Device *device, int64_t *bytes, Fault *fault)
{
    KEEP_CALLERS_CARD;
    size_t unused = 0, total = 0;
    const bool ok = enter(device, fault) && check(cudaMemGetInfo(&unused, &total), fault);
    *bytes = (int64_t)unused;
    return ok;
}

static void *allocate(Device *device, int64_t bytes, Fault *fault)
{
    KEEP_CALLERS_CARD;
    void *memory = NULL;
    return enter(device, fault) && check(cudaMalloc(&memory, (size_t)bytes), fault) ? memory : NULL;
}

static void release(Device *device, void *memory)
{
    KEEP_CALLERS_CARD;
    cudaSetDevice(device->index);
    cudaFree(memory);
}

static bool pin(Device *device, void *memory, int64_t bytes, Fault *fault)
{
    KEEP_CALLERS_CARD;
    return enter(device, fault) &&
           check(cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault), fault);
}

static void unpin(Device *device, void *memory)
{
    KEEP_CALLERS_CARD;
    cudaSetDevice(device->index);
    cudaHostUnregister(memory);
}

static bool upload(Device *device, Queue queue, void *to, const void *from, int64_t bytes, Fault *fault)
{
    KEEP_CALLERS_CARD;

    return enter(device, fault) &&
           check(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyHostToDevice, device->queues[queue]),
                 fault);
}

static bool download(Device *device, Queue queue, void *to, const void *from, int64_t bytes, Fault *fault)
{
    KEEP_CALLERS_CARD;

    return enter(device, fault) &&
           check(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDeviceToHost, device->queues[queue]),
                 fault);
}

static bool follow(Device *device, Queue queue, const void *array, void *stream, Fault *fault)
{
    KEEP_CALLERS_CARD;
    struct cudaPointerAttributes place;
    if (!enter(device, fault) || !check(cudaPointerGetAttributes(&place, array), fault))
        return false;
    if (place.type != cudaMemoryTypeDevice || place.device != device->index)
        return fault_of(fault, FAULT_NOT_THERE, "the address is not in this card's own memory");
    return check(cudaEventRecord(device->callers_work, stream), fault) &&
           check(cudaStreamWaitEvent(device->queues[queue], device->callers_work, 0), fault);
}

static bool launch_on_array(Device *device, Queue queue, const ArrayStep *step, Fault *fault)
{
    KEEP_CALLERS_CARD;
    return enter(device, fault) && check(kernels_launch_on_array(step, device->queues[queue]), fault);
}

static bool zero(Device *device, void *memory, int64_t bytes, Fault *fault)
{
    KEEP_CALLERS_CARD;
    return enter(device, fault) &&
           check(cudaMemsetAsync(memory, 0, (size_t)bytes, device->queues[QUEUE_COMPUTE]), fault);
}

static bool launch(Device *device, GpuStage stage, const GpuStep *step, Fault *fault)
{
    KEEP_CALLERS_CARD;
    return enter(device, fault) && check(kernels_launch(stage, step, device->queues[QUEUE_COMPUTE]), fault);
}

static bool multiply(Device *device, const Gemm *gemm, Fault *fault)
{
    KEEP_CALLERS_CARD;
    static const int32_t integers[] = {0, 1};
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    // The compute types are pedantic, so that no environment variable can put TF32 in the place of float32.
    static const struct {
        cudaDataType in, out;
        cublasComputeType_t compute;
        const void *zero, *one;
    } types[] = {[GEMM_INT8] = {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, integers, integers + 1},
                 [GEMM_FLOAT] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC, floats, floats + 1},
                 [GEMM_DOUBLE] = {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F_PEDANTIC, doubles, doubles + 1}};
    const __typeof__(types[0]) *type = &types[gemm->type];
    if (!enter(device, fault))
        return false;
    const cublasStatus_t status = blas.gemm(
        device->blas, gemm->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N,
        gemm->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N, gemm->m, gemm->n, gemm->k, type->one, gemm->a,
        type->in, gemm->a_lead, gemm->a_stride, gemm->b, type->in, gemm->b_lead, gemm->b_stride, type->zero,
        gemm->c, type->out, gemm->m, gemm->c_stride, gemm->batch, type->compute, CUBLAS_GEMM_DEFAULT);
    const bool refused = status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH;
    if (refused && gemm->type == GEMM_INT8)
        return fault_of(fault, FAULT_NO_INT8, blas.status_name(status));
    return check_blas(device, status, fault);
}

static bool record(Device *device, Queue queue, int event, Fault *fault)
{
    KEEP_CALLERS_CARD;
    return enter(device, fault) &&
           check(cudaEventRecord(device->events[event], device->queues[queue]), fault);
}

static bool hold(Device *device, Queue queue, int event, Fault *fault)
{
    KEEP_CALLERS_CARD;
    return enter(device, fault) &&
           check(cudaStreamWaitEvent(device->queues[queue], device->events[event], 0), fault);
}

// CUDA's own waits either keep a core from the workers that read, or cost an interrupt for each event.
static bool wait_for(Device *device, int event, Fault *fault)
{
    KEEP_CALLERS_CARD;
    enum { FIRST_NAP = 50, LONGEST_NAP = 2000 }; // microseconds
    if (!enter(device, fault))
        return false;
    // A small call on an array on the card is over sooner than one nap.
    const double awake_until = clock_seconds() + 2e-4;
    for (useconds_t nap = FIRST_NAP;;) {
        const cudaError_t status = cudaEventQuery(device->events[event]);
        if (status != cudaErrorNotReady)
            return check(status, fault);
        cudaGetLastError(); // or the next launch might report it
        if (clock_seconds() < awake_until)
            continue;
        usleep(nap);
        nap += nap < LONGEST_NAP ? nap / 8 : 0;
    }
}

static bool elapsed(Device *device, int first, int last, double *ms, Fault *fault)
{
    KEEP_CALLERS_CARD;
    float between = 0;
    const bool ok = enter(device, fault) &&
                    check(cudaEventElapsedTime(&between, device->events[first], device->events[last]), fault);
    *ms = between;
    return ok;
}

static bool finish(Device *device, Fault *fault)
{
    KEEP_CALLERS_CARD;
    bool ok = enter(device, fault);
    for (int i = 0; ok && i < QUEUE_COUNT; i++)
        ok = check(cudaStreamSynchronize(device->queues[i]), fault);
    return ok;
}

__attribute__((visibility("default"))) const DeviceCalls hsicov_device_calls = {
    .version = DEVICE_CALLS_VERSION,
    .count = count_devices,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .prepare = prepare,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .upload = upload,
    .download = download,
    .follow = follow,
    .launch_on_array = launch_on_array,
    .zero = zero,
    .launch = launch,
    .gemm = multiply,
    .record = record,
    .hold = hold,
    .wait = wait_for,
    .elapsed = elapsed,
    .finish = finish,
};
