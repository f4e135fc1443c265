#define LANES 8
// On Zen 4 a 512-bit broadcast occupies an adder, so Winograd's tile is wide and has few rows.
enum { SLICE_PIXELS = 320, PLAIN_ROWS = 8, PLAIN_VECTORS = 3, WINOGRAD_ROWS = 4, WINOGRAD_VECTORS = 4 };

#include "cpu/x86/float_kernels.h"
#include "cpu/x86/fma.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx512f");
}

static bool usable_by_winograd(void)
{
    return usable() && has_spare_adders();
}

const FloatKernel floats_avx512 = FMA_KERNEL("avx512 fma", KERNEL_AVX512, usable, multiply_plainly, 16e9);
const FloatKernel floats_avx512_winograd =
    FMA_KERNEL("avx512 winograd", KERNEL_AVX512, usable_by_winograd, multiply_by_winograd, 24e9);
