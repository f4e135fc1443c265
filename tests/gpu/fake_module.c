// The fake device as a GPU module.
#include "tests/gpu/fake_device.h"

__attribute__((visibility("default"))) DeviceCalls hsicov_device_calls;

__attribute__((constructor)) static void start(void)
{
    fake_reset();
    hsicov_device_calls = fake_calls;
}
