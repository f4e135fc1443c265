// The fake device's arithmetic.
#pragma once

#include "gpu/device.h"

// Each returns its cost, in multiplications.
double fake_run_stage(GpuStage stage, const GpuStep *step);
double fake_run_gemm(const Gemm *gemm);
double fake_run_on_array(const ArrayStep *step);
