// The only CUDA source: it gives each thread its index in a stage of stages.h or stages_array.h.
#include "gpu/kernels.h"

#include "gpu/stages.h"
#include "gpu/stages_array.h"

// Keeps the step in constant memory although its address is taken. Cards before sm_70 do not have it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define GRID_CONSTANT
#else
#define GRID_CONSTANT __grid_constant__
#endif

template <GpuStage stage>
static __global__ void kernel(const GRID_CONSTANT GpuStep step, const ThreadIndex extent)
{
    const ThreadIndex at = {int32_t(blockIdx.x * blockDim.x + threadIdx.x),
                            int32_t(blockIdx.y * blockDim.y + threadIdx.y), int32_t(blockIdx.z)};
    if (at.x < extent.x && at.y < extent.y)
        stage_run(stage, &step, at);
}

cudaError_t kernels_launch(GpuStage stage, const GpuStep *step, cudaStream_t stream)
{
    static void (*const kernels[])(GpuStep, ThreadIndex) = {
        kernel<STAGE_SUM>,        kernel<STAGE_SLICES>, kernel<STAGE_MEANS>,
        kernel<STAGE_REMAINDERS>, kernel<STAGE_JUDGE>,  kernel<STAGE_GATHER>,
        kernel<STAGE_FOLD>,       kernel<STAGE_WEIGH>,  kernel<STAGE_SCORE>};
    ThreadIndex extent = stage_extent(stage, step);
    // Stages with long loops get small blocks, which spread over more of the card.
    static const int heights[] = {4, 1, 1, 2, 1, 8, 8, 4, 2};
    const dim3 threads(32, unsigned(min64(extent.y, heights[stage])));
    const dim3 blocks(unsigned(divide_up(extent.x, threads.x)), unsigned(divide_up(extent.y, threads.y)),
                      unsigned(extent.z));
    void *arguments[] = {const_cast<GpuStep *>(step), &extent};
    return cudaLaunchKernel(kernels[stage], blocks, threads, arguments, 0, stream);
}

template <ArrayStage stage>
static __global__ void array_kernel(const GRID_CONSTANT ArrayStep step, const uint32_t threads)
{
    const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread < threads)
        array_run(stage, &step, thread);
}

cudaError_t kernels_launch_on_array(const ArrayStep *step, cudaStream_t stream)
{
    static void (*const kernels[])(ArrayStep, uint32_t) = {
        array_kernel<ARRAY_DIGEST>, array_kernel<ARRAY_JUDGE>, array_kernel<ARRAY_READ>,
        array_kernel<ARRAY_BLANK>, array_kernel<ARRAY_PLACE>};
    uint32_t threads = array_threads(step);
    void *arguments[] = {const_cast<ArrayStep *>(step), &threads};
    return cudaLaunchKernel(kernels[step->stage], unsigned(divide_up(threads, 256)), 256, arguments, 0,
                            stream);
}
