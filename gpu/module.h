// Finds the GPU module and its cards, and puts their faults into words.
#pragma once

#include "base/error.h"
#include "gpu/device.h"

// Loads the module that lies beside this program or library. It stays loaded.
const DeviceCalls *gpu_load(Error *error);

// Fails, in plain words, if there is no card or no driver.
bool gpu_count(const DeviceCalls *calls, int *count, Error *error);
bool gpu_describe(const DeviceCalls *calls, int index, DeviceFacts *facts, Error *error);

// These return the bytes a second on a card's bus, or 0 if that is unknown. The second looks at all cards,
// and does not start CUDA.
double gpu_link_rate(const DeviceFacts *card);
double gpu_fastest_link_rate(void);

// The likely cause of a fault, and what to do.
const char *fault_advice(FaultKind kind);
