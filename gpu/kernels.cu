// The only CUDA source: it gives each thread its place in a stage of step.h.
#include "gpu/kernels.h"

template <Stage stage> static __global__ void kernel(const __grid_constant__ Step step, const Place extent)
{
    const Place at = {int32_t(blockIdx.x * blockDim.x + threadIdx.x),
                      int32_t(blockIdx.y * blockDim.y + threadIdx.y), int32_t(blockIdx.z)};
    if (at.x < extent.x && at.y < extent.y)
        stage_run(stage, &step, at);
}

cudaError_t kernels_launch(Stage stage, const Step *step, cudaStream_t stream)
{
    static void (*const kernels[])(Step, Place) = {kernel<STAGE_SUM>, kernel<STAGE_MEANS>,
                                                   kernel<STAGE_GATHER>, kernel<STAGE_FOLD>,
                                                   kernel<STAGE_SCORE>};
    Place extent = stage_extent(stage, step);
    // Gathering 16 bands together uses whole sectors of a BIP pixel. Stages with long loops spread out
    // instead.
    const dim3 threads(32, unsigned(min64(extent.y, stage == STAGE_GATHER ? 16
                                                    : stage == STAGE_FOLD ? 8
                                                                          : 2)));
    const dim3 blocks(unsigned(divide_up(extent.x, threads.x)), unsigned(divide_up(extent.y, threads.y)),
                      unsigned(extent.z));
    void *arguments[] = {const_cast<Step *>(step), &extent};
    return cudaLaunchKernel(kernels[stage], blocks, threads, arguments, 0, stream);
}
