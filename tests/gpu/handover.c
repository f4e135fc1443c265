// Linked into a copy of the program, this makes `auto` move to a fake card once the CPU has added MOVE_AFTER
// blocks. The card fails at its call number FAILING_CALL. Both come from the environment.
#include "cpu/cpu.h"
#include "engine/pass/forecast.h"
#include "tests/gpu/fake_device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

Backend *__real_cpu_create(KernelChoice kernel, Error *error);
void __real_stream_close(Stream *stream);

static bool (*cpu_add)(Backend *, int, const Block *, Error *);
static atomic_long blocks;
static atomic_bool forecast, asked, paused;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

const DeviceCalls *__wrap_gpu_load(Error *error)
{
    (void)error;
    fake_reset();
    fake_settings.failing_call = setting("FAILING_CALL");
    return &fake_calls;
}

bool __wrap_forecast_favours_gpu(const DeviceEstimate *estimate, const PlanRequest *request, WorkLeft left)
{
    (void)estimate;
    (void)request;
    forecast = true;
    asked = blocks > setting("MOVE_AFTER");
    return left.pixels > 0 && (asked || !left.movable);
}

// Holds the CPU back, so that it cannot finish before the stream next looks.
static bool add_slowly(Backend *backend, int worker, const Block *block, Error *error)
{
    if (++blocks > setting("MOVE_AFTER") && forecast && !paused)
        do
            usleep(20000);
        while (!asked);
    return cpu_add(backend, worker, block, error);
}

static int64_t few_pixels(const Backend *backend, const Task *task)
{
    (void)backend;
    (void)task;
    return 512;
}

Backend *__wrap_cpu_create(KernelChoice kernel, Error *error)
{
    Backend *cpu = __real_cpu_create(kernel, error);
    if (cpu) {
        cpu_add = cpu->add;
        cpu->add = add_slowly;
        cpu->best_pixels = few_pixels;
    }
    return cpu;
}

void __wrap_stream_close(Stream *stream)
{
    paused = paused || asked;
    __real_stream_close(stream);
}
