// The threads that each stage of a step has, and what each of them runs.
#pragma once

#include "gpu/stages_project.h"
#include "gpu/stages_sum.h"

typedef struct {
    int32_t x, y, z;
} ThreadIndex;

PORTABLE ThreadIndex stage_extent(GpuStage stage, const GpuStep *step)
{
    const int32_t slices = step->slice_count, panel_end = step->panel_first + step->panel_rows;
    const int32_t runs = step->length / GATHERED_RUN;
    const bool across = gathers_across_bands(step);
    const ThreadIndex extents[] = {
        {step->bands, chunk_count(step), slices},                             // STAGE_SUM
        {step->bands, 1, slices},                                             // STAGE_SLICES
        {step->bands, 1, step->group_count},                                  // STAGE_MEANS
        {step->bands, chunk_count(step), slices},                             // STAGE_REMAINDERS
        {step->bands, 1, slices},                                             // STAGE_JUDGE
        {across ? step->side : runs, across ? runs : step->side, slices},     // STAGE_GATHER
        {panel_end, step->panel_rows, step->group_count},                     // STAGE_FOLD
        {step->length, part_count(step) * (int32_t)step->shape.rows, slices}, // STAGE_WEIGH
        {step->length, output_count(step), slices},                           // STAGE_SCORE
    };
    return extents[stage];
}

PORTABLE ALWAYS_INLINE void stage_run(GpuStage stage, const GpuStep *step, ThreadIndex at)
{
    if (stage == STAGE_SUM)
        FOR_TYPE(step, sum_chunk, at.x, at.y, at.z);
    else if (stage == STAGE_SLICES)
        sum_slice(step, at.x, at.z);
    else if (stage == STAGE_MEANS)
        join_means(step, at.x, at.z);
    else if (stage == STAGE_REMAINDERS)
        measure_remainders(step, at.x, at.y, at.z);
    else if (stage == STAGE_JUDGE)
        judge_band(step, at.x, at.z);
    else if (stage == STAGE_GATHER)
        gather_run(step, gathers_across_bands(step) ? at.y : at.x, gathers_across_bands(step) ? at.x : at.y,
                   at.z);
    else if (stage == STAGE_FOLD)
        fold_cell(step, at.x, at.y, at.z);
    else if (stage == STAGE_WEIGH)
        weigh_bands(step, at.x, at.y, at.z);
    else
        score_pixel(step, at.x, at.y, at.z);
}
