// The stages that turn pixels into scores.
#pragma once

#include "gpu/step.h"

#include <string.h>

PORTABLE float *scores_of_pixel(const GpuStep *step, StepSlice slice, int32_t p)
{
    return step->scores + ((int64_t)(slice.first - step->list_start) + p) * output_count(step);
}

// Multiplies a chunk of one pixel's bands by one row of its weights. `line` is part x rows + row.
PORTABLE void weigh_bands(const GpuStep *step, int32_t p, int32_t line, int32_t index)
{
    const StepSlice slice = step->slices[index];
    if (p >= slice.count)
        return;
    int32_t group = 0;
    if (step->tagged)
        memcpy(&group, scores_of_pixel(step, slice, p), sizeof group);
    const int32_t rows = (int32_t)step->shape.rows, first = line / rows * CHUNK;
    const Projection model = model_of(step, group);
    const double *mean = model.mean, *weights = model.weights + (int64_t)(line % rows) * step->bands;
    const int64_t pixel = value_index(step, slice, p, 0);
    double sum = 0;
    for (int32_t band = first; band < first + CHUNK && band < step->bands; band++) {
        const int64_t at = pixel + (int64_t)band * slice.band_stride;
        sum += weights[band] * sample_minus(values_of(step, slice), step->type, at, mean[band]);
    }
    ((double *)step->products)[((int64_t)index * part_count(step) * rows + line) * step->length + p] = sum;
}

PORTABLE void score_pixel(const GpuStep *step, int32_t p, int32_t output, int32_t index)
{
    const StepSlice slice = step->slices[index];
    if (p >= slice.count)
        return;
    const int64_t part_size = step->shape.rows * step->length;
    const double *y = (const double *)step->products + index * part_size * part_count(step) + p;
    if (step->shape.score == SCORE_LINEAR) {
        double sum = 0;
        for (int64_t part = 0; part < part_count(step); part++)
            sum += y[part * part_size + (int64_t)output * step->length];
        scores_of_pixel(step, slice, p)[output] = (float)sum;
        return;
    }
    // Diagonal weights need no product of matrices, and are applied here to the gathered pixel.
    const bool diagonal = step->shape.form == WEIGHTS_DIAGONAL;
    if (diagonal)
        y = (const double *)step->matrix + (int64_t)index * step->side * step->length + p;
    const Projection model = model_of(step, slice.group);
    const int64_t axes = shape_axes(step->shape, step->bands);
    double energy = 0, along = 0;
    if (step->shape.score == SCORE_ENERGY && !diagonal) {
        PARTLY_UNROLLED
        for (int64_t axis = 0; axis < axes; axis++)
            energy += y[axis * step->length] * y[axis * step->length];
    }
    for (int64_t axis = 0; (step->shape.directions || diagonal) && axis < axes; axis++) {
        const double value = y[axis * step->length] * (diagonal ? model.weights[axis] : 1);
        energy += value * value;
        along += step->shape.directions ? value * model.directions[output * axes + axis] : 0;
    }
    scores_of_pixel(step, slice, p)[output] = score_of(step->shape.score, energy, along);
}
