// The CPU back end.
#pragma once

#include "core/backend.h"

// `kernel` names an instruction set, or is NULL for the best. One that the processor lacks is STATUS_OPTIONS.
Backend *cpu_create(const char *kernel, Error *error);

// A guess at the seconds that `threads` threads need, without reading. `runs` counts the changes of group.
double cpu_seconds(const Backend *cpu, const Task *task, int64_t pixels, int64_t runs, int threads);

const char *cpu_blas_kernel(void);
