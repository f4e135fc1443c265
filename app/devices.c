// `hsicov devices`.
#include "app/commands.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>

static void print_cpu(const Context *context)
{
    Error fault = {0};
    Backend *cpu = cpu_create(context->settings->cpu_kernel, &fault);
    if (!cpu) {
        printf("cpu: %s\n", fault.text);
        return;
    }
    printf("cpu: %d usable cores, integer kernel %s, BLAS kernel %s\n", context->devices.cores,
           cpu->route(cpu, &(Task){.arithmetic = ARITHMETIC_EXACT}), cpu_blas_kernel());
    cpu->destroy(cpu);
}

static void print_card(const DeviceCalls *calls, int index)
{
    DeviceFacts facts;
    Error fault = {0};
    if (!gpu_describe(calls, index, &facts, &fault)) {
        puts(fault.text);
        return;
    }
    printf("gpu:%d: %s, %" PRId64 " MiB, sm_%d%d, watchdog %s, %s FP64 (1/%d of float32)", index, facts.name,
           facts.total_bytes / MIB, facts.major, facts.minor, facts.watchdog ? "on" : "off",
           facts.fp64_ratio >= SLOW_FP64_RATIO ? "slow" : "fast", facts.fp64_ratio);
    const double link_rate = gpu_link_rate(&facts);
    if (link_rate > 0)
        printf(", PCIe link %.1f GB/s", link_rate / 1e9);
    putchar('\n');
}

bool run_devices(Invocation *invocation, Error *error)
{
    print_cpu(&invocation->context);
    // A driver may be slow to answer, or hang.
    if (!console_flush(error))
        return false;
    Error absence = {0};
    const DeviceCalls *calls = gpu_load(&absence);
    int count = 0;
    if (!calls || !gpu_count(calls, &count, &absence))
        puts(absence.text);
    for (int i = 0; !absence.status && i < count; i++)
        print_card(calls, i);
    return console_flush(error);
}
