#define LANES 8
#include "cpu/x86/scores.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx512f");
}

const ScoreKernel scores_avx512 = {KERNEL_AVX512, usable, PIXELS, score};
