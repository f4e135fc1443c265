#include "tests/gpu/fake_device.h"

#include "tests/gpu/fake_work.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EVENTS = 256 };
#define HANDLE_BYTES (68 * MIB)

// A point in a queue: the work before this number.
typedef struct {
    Queue queue;
    int64_t number;
} QueueMark;

typedef struct QueuedWork {
    struct QueuedWork *next;
    enum { WORK_COPY, WORK_ZERO, WORK_STAGE, WORK_ARRAY, WORK_GEMM, WORK_RECORD, WORK_HOLD } kind;
    bool doomed; // breaks the device when it runs
    void *to;
    const void *from;
    int64_t bytes;
    GpuStage stage;
    GpuStep step;
    ArrayStep array;
    Gemm gemm;
    int event;
    QueueMark mark;
} QueuedWork;

struct Device {
    struct {
        QueuedWork *first, *last;
        int64_t queued, done;
    } queues[QUEUE_COUNT];
    QueueMark marks[MAX_EVENTS];
    double reached_ms[MAX_EVENTS], clock_ms;
    int events;
    bool has_handle, broken;
    Fault fault;
};

FakeSettings fake_settings;
FakeRecord fake_record;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const Fault injected = {FAULT_OTHER, "an injected fault"}, exhausted = {FAULT_MEMORY, "out of memory"};

void fake_reset(void)
{
    fake_settings = (FakeSettings){
        1, 4 * GIB, 4 * GIB, 4 * GIB, .products_per_ms = 2.5e10, .fp64_ratio = 2, .architecture = 75};
    fake_record = (FakeRecord){0};
}

// Takes the lock, and returns whether this is the call that must fail.
static bool enter(void)
{
    pthread_mutex_lock(&lock);
    return ++fake_record.calls == fake_settings.failing_call;
}

static bool leave(const Fault *reason, Fault *fault)
{
    if (reason)
        *fault = *reason;
    pthread_mutex_unlock(&lock);
    return !reason;
}

static void break_device(Device *device, Fault fault)
{
    if (!device->broken)
        device->fault = fault;
    device->broken = true;
}

static bool leave_device(Device *device, bool fails, Fault *fault)
{
    if (fails)
        break_device(device, injected);
    return leave(device->broken ? &device->fault : NULL, fault);
}

static void spend(Device *device, double products)
{
    const double ms = products / fake_settings.products_per_ms;
    device->clock_ms += ms;
    fake_record.launches++;
    fake_record.longest_launch_ms = fmax(fake_record.longest_launch_ms, ms);
    if (fake_settings.watchdog_ms > 0 && ms > fake_settings.watchdog_ms)
        break_device(device, (Fault){FAULT_TIMEOUT, "the launch timed out and was terminated"});
}

// Runs only the work that the mark depends on.
static void reach(Device *device, QueueMark mark)
{
    while (device->queues[mark.queue].done < mark.number) {
        QueuedWork *work = device->queues[mark.queue].first;
        device->queues[mark.queue].first = work->next;
        device->queues[mark.queue].done++;
        if (work->doomed)
            break_device(device, injected);
        if (work->kind == WORK_HOLD)
            reach(device, work->mark);
        else if (device->broken || work->kind == WORK_RECORD)
            device->reached_ms[work->event] = device->clock_ms;
        else if (work->kind == WORK_COPY)
            memcpy(work->to, work->from, (size_t)work->bytes);
        else if (work->kind == WORK_ZERO)
            memset(work->to, 0, (size_t)work->bytes);
        else if (work->kind == WORK_ARRAY)
            spend(device, fake_run_on_array(&work->array));
        else
            spend(device, work->kind == WORK_GEMM ? fake_run_gemm(&work->gemm)
                                                  : fake_run_stage(work->stage, &work->step));
        free(work);
    }
}

static void reach_all(Device *device)
{
    // Computing first shows up a launch that does not wait for its copy.
    reach(device, (QueueMark){QUEUE_COMPUTE, device->queues[QUEUE_COMPUTE].queued});
    reach(device, (QueueMark){QUEUE_COPY, device->queues[QUEUE_COPY].queued});
    reach(device, (QueueMark){QUEUE_INSPECT, device->queues[QUEUE_INSPECT].queued});
}

static bool enqueue(Device *device, Queue queue, const QueuedWork *request, Fault *fault)
{
    QueuedWork *work = malloc(sizeof *work);
    *work = *request;
    work->doomed = enter();
    if (work->event >= device->events)
        abort();
    if (device->queues[queue].first)
        device->queues[queue].last->next = work;
    else
        device->queues[queue].first = work;
    device->queues[queue].last = work;
    device->queues[queue].queued++;
    if (work->kind == WORK_RECORD)
        device->marks[work->event] = (QueueMark){queue, device->queues[queue].queued};
    work->mark = device->marks[work->event];
    return leave_device(device, false, fault);
}

static bool count(int *cards, Fault *fault)
{
    const bool fails = enter();
    *cards = fake_settings.cards;
    return leave(fails ? &injected : NULL, fault);
}

static bool describe(int index, DeviceFacts *facts, Fault *fault)
{
    const bool fails = enter() || index >= fake_settings.cards;
    *facts = (DeviceFacts){"Fake",
                           fake_settings.reported_bytes,
                           fake_settings.architecture / 10,
                           fake_settings.architecture % 10,
                           fake_settings.watchdog_ms > 0,
                           fake_settings.fp64_ratio,
                           .pci_bus = 0xa0 + index};
    return leave(fails ? &injected : NULL, fault);
}

static Device *open_device(int index, Fault *fault)
{
    static const Fault busy = {FAULT_BUSY, "busy or unavailable"};
    const Fault *refusal = enter() || index >= fake_settings.cards ? &injected : NULL;
    if (fake_settings.busy)
        refusal = &busy;
    fake_record.open_devices += !refusal;
    return leave(refusal, fault) ? calloc(1, sizeof(Device)) : NULL;
}

static void close_device(Device *device)
{
    pthread_mutex_lock(&lock);
    reach_all(device);
    fake_record.open_devices--;
    fake_record.device_bytes -= device->has_handle * HANDLE_BYTES;
    free(device);
    pthread_mutex_unlock(&lock);
}

static bool take(int64_t bytes)
{
    if (fake_record.device_bytes + bytes > fake_settings.device_bytes)
        return false;
    fake_record.device_bytes += bytes;
    fake_record.peak_device_bytes = max64(fake_record.peak_device_bytes, fake_record.device_bytes);
    return true;
}

static bool prepare(Device *device, int events, Fault *fault)
{
    if (enter() || !(device->has_handle || take(HANDLE_BYTES)) || events > MAX_EVENTS)
        return leave(&exhausted, fault);
    device->has_handle = true;
    device->events = (int)max64(device->events, events);
    return leave_device(device, false, fault);
}

static bool free_bytes(Device *device, int64_t *bytes, Fault *fault)
{
    const bool fails = enter();
    *bytes = fake_settings.reported_bytes - fake_record.device_bytes;
    return leave_device(device, fails, fault);
}

static void *allocate(Device *device, int64_t bytes, Fault *fault)
{
    const bool fails = enter();
    void *memory = aligned_alloc(256, (size_t)round_up(bytes, 256));
    const bool granted = !fails && !device->broken && take((int64_t)malloc_usable_size(memory));
    const Fault *refusal = device->broken ? &device->fault : &exhausted;
    if (leave(granted ? NULL : refusal, fault))
        return memset(memory, 0xff, (size_t)bytes); // NaN, in whatever is used before it is set
    free(memory);
    return NULL;
}

static void assert_idle(const Device *device)
{
    for (int i = 0; i < QUEUE_COUNT; i++)
        if (device->queues[i].first)
            abort();
}

static void release(Device *device, void *memory)
{
    pthread_mutex_lock(&lock);
    assert_idle(device);
    take(-(int64_t)malloc_usable_size(memory));
    free(memory);
    pthread_mutex_unlock(&lock);
}

static bool pin(Device *device, void *memory, int64_t bytes, Fault *fault)
{
    (void)device;
    const int64_t size = (int64_t)malloc_usable_size(memory);
    const bool refused = enter() || fake_record.pinned_bytes + size > fake_settings.pinned_bytes;
    if (!refused)
        fake_record.pinned_bytes += size;
    memset(memory, 0xff, (size_t)bytes);
    return leave(refused ? &exhausted : NULL, fault);
}

static void unpin(Device *device, void *memory)
{
    pthread_mutex_lock(&lock);
    assert_idle(device);
    fake_record.pinned_bytes -= (int64_t)malloc_usable_size(memory);
    pthread_mutex_unlock(&lock);
}

static bool copy(Device *device, Queue queue, void *to, const void *from, int64_t bytes, Fault *fault)
{
    return enqueue(device, queue, &(QueuedWork){.kind = WORK_COPY, .to = to, .from = from, .bytes = bytes},
                   fault);
}

// Any memory of the host stands for an array on the card.
static bool follow(Device *device, Queue queue, const void *array, void *stream, Fault *fault)
{
    const bool fails = enter() || !array;
    fake_record.follows[queue]++;
    fake_record.followed_stream = stream;
    return leave_device(device, fails, fault);
}

static bool launch_on_array(Device *device, Queue queue, const ArrayStep *step, Fault *fault)
{
    return enqueue(device, queue, &(QueuedWork){.kind = WORK_ARRAY, .array = *step}, fault);
}

static bool zero(Device *device, void *memory, int64_t bytes, Fault *fault)
{
    return enqueue(device, QUEUE_COMPUTE, &(QueuedWork){.kind = WORK_ZERO, .to = memory, .bytes = bytes},
                   fault);
}

static bool launch(Device *device, GpuStage stage, const GpuStep *step, Fault *fault)
{
    return enqueue(device, QUEUE_COMPUTE, &(QueuedWork){.kind = WORK_STAGE, .stage = stage, .step = *step},
                   fault);
}

static bool multiply(Device *device, const Gemm *gemm, Fault *fault)
{
    if (gemm->type == GEMM_INT8 && fake_settings.refuses_int8) {
        *fault = (Fault){FAULT_NO_INT8, "CUBLAS_STATUS_NOT_SUPPORTED"};
        return false;
    }
    return enqueue(device, QUEUE_COMPUTE, &(QueuedWork){.kind = WORK_GEMM, .gemm = *gemm}, fault);
}

static bool record(Device *device, Queue queue, int event, Fault *fault)
{
    return enqueue(device, queue, &(QueuedWork){.kind = WORK_RECORD, .event = event}, fault);
}

static bool hold(Device *device, Queue queue, int event, Fault *fault)
{
    return enqueue(device, queue, &(QueuedWork){.kind = WORK_HOLD, .event = event}, fault);
}

static bool wait_for(Device *device, int event, Fault *fault)
{
    const bool fails = enter();
    reach(device, device->marks[event]);
    return leave_device(device, fails, fault);
}

static bool elapsed(Device *device, int first, int last, double *ms, Fault *fault)
{
    const bool fails = enter();
    if (device->queues[device->marks[last].queue].done < device->marks[last].number)
        abort();
    *ms = device->reached_ms[last] - device->reached_ms[first];
    return leave_device(device, fails, fault);
}

static bool finish(Device *device, Fault *fault)
{
    const bool fails = enter();
    reach_all(device);
    return leave_device(device, fails, fault);
}

const DeviceCalls fake_calls = {
    .version = DEVICE_CALLS_VERSION,
    .count = count,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .prepare = prepare,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .upload = copy,
    .download = copy,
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
