#include "gpu/module.h"

#include "base/module.h"
#include "base/pci.h"

#include <stdatomic.h>
#include <stdio.h>

#define NVIDIA_CARDS "/sys/bus/pci/drivers/nvidia/"

const DeviceCalls *gpu_load(Error *error)
{
    static const Module module = {.title = "GPU",
                                  .file = "hsicov-gpu.so",
                                  .symbol = DEVICE_CALLS_SYMBOL,
                                  .version = DEVICE_CALLS_VERSION,
                                  .if_missing = "build where the CUDA toolkit is installed",
                                  .status = STATUS_GPU};
    return module_load(&module, error);
}

const char *fault_advice(FaultKind kind)
{
    static const char *const advice[] = {
        [FAULT_OTHER] = "the card or its driver has likely faulted; see nvidia-smi and dmesg",
        [FAULT_NO_DRIVER] = "no NVIDIA driver is installed, or it is too old for this build",
        [FAULT_DRIVER_MISMATCH] =
            "libcuda does not match the running driver; reboot, or drop CUDA's compat folder",
        [FAULT_NOT_READY] = "the driver is not ready; check nvidia-fabricmanager and MPS, and do not fork",
        [FAULT_NOT_PERMITTED] = "this process may not use the card; check /dev/nvidia* and any vGPU licence",
        [FAULT_BUSY] = "the card is busy, as another process holds it; wait, or name another with ⟦--device⟧",
        [FAULT_NO_INT8] = "the card cannot multiply int8; give ⟦--gpu-route fp64⟧",
        [FAULT_NO_DEVICE] = "no NVIDIA card is present, or CUDA_VISIBLE_DEVICES hides it",
        [FAULT_NO_CUBLAS] =
            "cuBLAS is not installed, or not on the library path; with pip, install hsicov[cuda]",
        [FAULT_ARCHITECTURE] =
            "this build has no code for the card; cards before sm_75 need a build with CUDA 12",
        [FAULT_MEMORY] = "the card is small, or other programs hold its memory",
        [FAULT_NOT_THERE] = "name the card that holds the array",
        [FAULT_TIMEOUT] = "the display watchdog ended a launch; give a lower ⟦--max-launch-ms⟧",
    };
    return advice[kind];
}

bool gpu_count(const DeviceCalls *calls, int *count, Error *error)
{
    Fault fault = {FAULT_NO_DEVICE, "no device"};
    return (calls->count(count, &fault) && *count > 0) ||
           FAIL(error, STATUS_GPU, "no GPU: %s (CUDA says: %s)", fault_advice(fault.kind), fault.text);
}

bool gpu_describe(const DeviceCalls *calls, int index, DeviceFacts *facts, Error *error)
{
    Fault fault;
    return calls->describe(index, facts, &fault) ||
           FAIL(error, STATUS_GPU, "gpu:%d: %s; %s", index, fault.text, fault_advice(fault.kind));
}

double gpu_link_rate(const DeviceFacts *card)
{
    char pattern[100];
    snprintf(pattern, sizeof pattern, NVIDIA_CARDS "%04x:%02x:%02x.*", card->pci_domain, card->pci_bus,
             card->pci_device);
    return pci_link_rate(pattern);
}

double gpu_fastest_link_rate(void)
{
    // Threads that race here find the same rate.
    static _Atomic double rate = -1;
    if (atomic_load(&rate) < 0)
        atomic_store(&rate, pci_link_rate(NVIDIA_CARDS "*:*"));
    return atomic_load(&rate);
}
