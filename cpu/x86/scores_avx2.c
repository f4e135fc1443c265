#define LANES 4
#include "cpu/x86/scores.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const ScoreKernel scores_avx2 = {KERNEL_AVX2, usable, PIXELS, score};
