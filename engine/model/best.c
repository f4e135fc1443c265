#include "engine/model/best.h"

#include "core/samples.h"

#include <string.h>

enum { SLICE_PIXELS = 512 };

// The first of equal scores wins. The two results take the places of the first two targets' scores.
VECTORISED static void choose(const Targets *targets, float sign, float *scores, int64_t area, int64_t count)
{
    float numbers[SLICE_PIXELS], best[SLICE_PIXELS];
    for (int64_t p = 0; p < count; p++) {
        best[p] = scores[p];
        numbers[p] = isnan(scores[p]) ? NAN : targets->numbers[0];
    }
    for (int64_t i = 1; i < targets->count; i++) {
        const float number = targets->numbers[i], *row = scores + i * area;
        for (int64_t p = 0; p < count; p++) {
            const bool better = sign * row[p] > sign * best[p];
            numbers[p] = better ? number : numbers[p];
            best[p] = better ? row[p] : best[p];
        }
    }
    memcpy(scores, numbers, (size_t)count * sizeof *scores);
    memcpy(scores + area, best, (size_t)count * sizeof *scores);
}

static bool write_best(Scoring *scoring, int worker, Window window, const float *scores,
                       const int32_t *groups, Error *error)
{
    const Model *model = scoring->user;
    float *raster = scoring->rasters + worker * scoring->raster_floats;
    const int64_t area = window.lines * window.samples;
    for (int64_t first = 0; first < area; first += SLICE_PIXELS)
        choose(&model->targets, model->kind->score == SCORE_ANGLE ? -1 : 1, raster + first, area,
               min64(SLICE_PIXELS, area - first));
    return scoring_write(scoring, worker, window, scores, groups, error);
}

void best_init(Scoring *scoring, const Model *model)
{
    scoring->user = model;
    scoring->emit = write_best;
    scoring->work.outputs = BEST_OUTPUTS;
    scoring->least_planes = BEST_OUTPUTS;
    scoring->work.pixel_bytes += (int64_t)sizeof(float);
}
