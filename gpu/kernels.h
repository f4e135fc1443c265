#pragma once

#include "gpu/step.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C"
#endif
    cudaError_t
    kernels_launch(Stage stage, const Step *step, cudaStream_t stream);
