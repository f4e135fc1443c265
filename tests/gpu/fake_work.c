#include "tests/gpu/fake_work.h"

#include "gpu/stages.h"
#include "gpu/stages_array.h"

#include <stdlib.h>

// A thread of a kernel moves memory, which on a real card takes as long as this many multiplications.
#define THREAD_COST 100

double fake_run_stage(GpuStage stage, const GpuStep *step)
{
    const ThreadIndex extent = stage_extent(stage, step);
    // Backwards, as threads run in no order.
    for (int32_t z = extent.z - 1; z >= 0; z--)
        for (int32_t y = extent.y - 1; y >= 0; y--)
            for (int32_t x = extent.x - 1; x >= 0; x--)
                stage_run(stage, step, (ThreadIndex){x, y, z});
    return (double)extent.x * extent.y * (stage == STAGE_FOLD ? step->slice_count : extent.z) *
           (stage == STAGE_GATHER ? GATHERED_RUN : 1) * THREAD_COST;
}

double fake_run_on_array(const ArrayStep *step)
{
    for (uint32_t thread = array_threads(step); thread > 0; thread--)
        array_run(step->stage, step, thread - 1);
    return (double)array_threads(step) * THREAD_COST;
}

// Unchecked, for speed: the sanitizers see the same buffers in the stages on either side.
__attribute__((no_sanitize("address", "thread", "undefined"))) static void
dot(const Gemm *gemm, int64_t a, int64_t a_step, int64_t b, int64_t c)
{
    const int64_t b_step = gemm->transpose_b ? gemm->b_lead : 1;
    int32_t exact = 0;
    float single = 0;
    double real = 0;
    if (gemm->type == GEMM_INT8) {
        for (int64_t i = 0; i < gemm->k; i++)
            exact += ((const int8_t *)gemm->a)[a + i] * ((const int8_t *)gemm->b)[b + i];
        ((int32_t *)gemm->c)[c] = exact;
    } else if (gemm->type == GEMM_FLOAT) {
        for (int64_t i = 0; i < gemm->k; i++)
            single += ((const float *)gemm->a)[a + i * a_step] * ((const float *)gemm->b)[b + i * b_step];
        ((float *)gemm->c)[c] = single;
    } else {
        for (int64_t i = 0; i < gemm->k; i++)
            real += ((const double *)gemm->a)[a + i * a_step] * ((const double *)gemm->b)[b + i * b_step];
        ((double *)gemm->c)[c] = real;
    }
}

double fake_run_gemm(const Gemm *gemm)
{
    // What cuBLAS asks of int8.
    if (gemm->type == GEMM_INT8 && (!gemm->transpose_a || (gemm->m | gemm->n | gemm->k) % 16))
        abort();
    for (int64_t item = 0; item < gemm->batch; item++)
        for (int64_t column = 0; column < gemm->n; column++)
            for (int64_t row = 0; row < gemm->m; row++)
                dot(gemm, item * gemm->a_stride + row * (gemm->transpose_a ? gemm->a_lead : 1),
                    gemm->transpose_a ? 1 : gemm->a_lead,
                    item * gemm->b_stride + column * (gemm->transpose_b ? 1 : gemm->b_lead),
                    item * gemm->c_stride + column * gemm->m + row);
    return (double)gemm->batch * gemm->m * gemm->n * gemm->k;
}
