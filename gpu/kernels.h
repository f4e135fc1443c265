#pragma once

#include "gpu/array_step.h"
#include "gpu/step.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif
cudaError_t kernels_launch(GpuStage stage, const GpuStep *step, cudaStream_t stream);
cudaError_t kernels_launch_on_array(const ArrayStep *step, cudaStream_t stream);
#ifdef __cplusplus
}
#endif
