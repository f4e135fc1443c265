// Finds the module and its cards.
#include "gpu/faults.h"
#include "gpu/gpu.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Beside the code in a build folder; in the library folder once installed.
static bool find_module(char path[PATH_MAX])
{
    static const char *const places[] = {".", "hsicov", LIBRARY_FROM_PROGRAM "/hsicov"};
    Dl_info info;
    struct link_map *self = NULL;
    char file[PATH_MAX];
    if (!dladdr1(places, &info, (void **)&self, RTLD_DL_LINKMAP) ||
        !realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", file))
        return false;
    const char *folder = dirname(file);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s/hsicov-gpu.so", folder, places[i]) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

const DeviceCalls *gpu_load(Error *error)
{
    char path[PATH_MAX];
    if (!find_module(path)) {
        error_set(error, STATUS_GPU,
                  "no GPU module (hsicov-gpu.so); build where the CUDA toolkit is installed");
        return NULL;
    }
    void *module = dlopen(path, RTLD_NOW);
    const DeviceCalls *calls = module ? dlsym(module, DEVICE_CALLS_SYMBOL) : NULL;
    if (!calls)
        error_set(error, STATUS_GPU, "the GPU module does not load: %s", dlerror());
    else if (strcmp(calls->version, DEVICE_CALLS_VERSION) != 0)
        error_set(error, STATUS_GPU, "%s: the GPU module is of version %s, not %s; install both together",
                  path, calls->version, DEVICE_CALLS_VERSION);
    else
        return calls;
    return NULL;
}

const char *fault_advice(FaultKind kind)
{
    static const char *const advice[] = {
        [FAULT_OTHER] = "the card or its driver has likely faulted; see nvidia-smi and dmesg",
        [FAULT_NO_DRIVER] = "no NVIDIA driver is installed, or it is too old for this build",
        [FAULT_NO_DEVICE] = "no NVIDIA card is present, or CUDA_VISIBLE_DEVICES hides it",
        [FAULT_NO_CUBLAS] = "cuBLAS is not installed, or not on the library path",
        [FAULT_ARCHITECTURE] =
            "this build has no code for the card; cards before sm_75 need a build with CUDA 12",
        [FAULT_MEMORY] = "the card is small or busy, or the host cannot pin memory",
        [FAULT_TIMEOUT] = "the display watchdog ended a launch; give a lower --max-launch-ms",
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
