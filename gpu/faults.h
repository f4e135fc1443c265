#pragma once

#include "gpu/device.h"

// The likely cause of a fault, and what to do.
const char *fault_advice(FaultKind kind);
