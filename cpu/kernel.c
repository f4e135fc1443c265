#include "cpu/kernel.h"

#include "cpu/score_kernel.h"
#include "cpu/x86/float_kernels.h"

#include <stddef.h>

// The fastest kernel comes first. Processors other than x86-64 leave all their arithmetic to BLAS.
#ifdef __x86_64__
static const Kernel *const kernels[] = {&kernel_amx,  &kernel_avx512, &kernel_avx2,
                                        &kernel_blas, &kernel_plain,  NULL};
static const FloatKernel *const float_kernels[] = {
    &floats_amx, &floats_avx512_winograd, &floats_avx512, &floats_avx2_winograd, &floats_avx2, NULL};
static const ScoreKernel *const score_kernels[] = {&scores_avx512, &scores_avx2, NULL};
#else
static const Kernel *const kernels[] = {&kernel_blas, &kernel_plain, NULL};
static const FloatKernel *const float_kernels[] = {NULL};
static const ScoreKernel *const score_kernels[] = {NULL};
#endif

const Kernel *kernel_find(KernelChoice choice)
{
    for (const Kernel *const *kernel = kernels; *kernel; kernel++)
        if ((choice == KERNEL_AUTO || choice == (*kernel)->choice) && (*kernel)->usable())
            return *kernel;
    return NULL;
}

const FloatKernel *float_kernel_find(KernelChoice choice)
{
    for (const FloatKernel *const *kernel = float_kernels; *kernel; kernel++)
        if ((choice == KERNEL_AUTO || choice == (*kernel)->choice) && (*kernel)->usable())
            return *kernel;
    return NULL;
}

const ScoreKernel *score_kernel_find(KernelChoice choice)
{
    const bool any = choice == KERNEL_AUTO || choice == KERNEL_AMX;
    for (const ScoreKernel *const *kernel = score_kernels; *kernel; kernel++)
        if ((any || choice == (*kernel)->choice) && (*kernel)->usable())
            return *kernel;
    return NULL;
}
