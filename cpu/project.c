#include "core/samples.h"
#include "cpu/routes.h"

#include <cblas.h>

enum { PROJECT_SLICE = 312 }; // no power of two, so that rows fall in different cache sets

// With few rows most of the time goes into widening the pixels, and a short slice stays in the core's cache.
enum { SHORT_SLICE = 72 };

bool project_has_few_rows(const Task *task)
{
    return task->kind == TASK_PROJECT && task->score == SCORE_LINEAR && task->rows <= 32;
}

void project_layout(ProjectRoute *route, const Task *task, Carver *carver)
{
    route->slice = carve(carver, task->bands * PROJECT_SLICE, sizeof(double));
    route->projected = carve(carver, task_outputs(task) * PROJECT_SLICE, sizeof(double));
}

static void project_linear(const ProjectRoute *route, const Task *task, PixelMatrix matrix, bool planar,
                           int count, const double *weights, float *scores)
{
    const int bands = (int)task->bands, rows = (int)task->rows;
    cblas_dgemm(CblasRowMajor, planar ? CblasTrans : CblasNoTrans, CblasTrans, count, rows, bands, 1,
                matrix.values, planar ? (int)matrix.band_step : bands, weights, bands, 0, route->projected,
                rows);
    for (int i = 0; i < count * rows; i++)
        scores[i] = (float)route->projected[i];
}

VECTORISED static void score_planar(const Task *task, const double *y, int count, const double *direction,
                                    float *scores)
{
    double energy[PROJECT_SLICE] = {0}, along[PROJECT_SLICE] = {0};
    for (int64_t band = 0; band < task->bands; band++, y += PROJECT_SLICE) {
        const double weight = task->score == SCORE_COSINE ? direction[band] : 0;
        for (int p = 0; p < count; p++) {
            energy[p] += y[p] * y[p];
            along[p] += y[p] * weight;
        }
    }
    for (int p = 0; p < count; p++)
        scores[p] = score_of(task->score, energy[p], along[p]);
}

// The weights are triangular, which halves the work and lets it be done in place.
static void project_whitened(const Task *task, PixelMatrix matrix, bool planar, int count,
                             const Projection *projection, float *scores)
{
    const int bands = (int)task->bands;
    if (planar) {
        cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, bands, count, 1,
                    projection->weights, bands, matrix.values, PROJECT_SLICE);
        score_planar(task, matrix.values, count, projection->direction, scores);
        return;
    }
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, count, bands, 1,
                projection->weights, bands, matrix.values, bands);
    for (int64_t p = 0; p < count; p++) {
        const double *y = matrix.values + p * bands;
        scores[p] =
            score_of(task->score, cblas_ddot(bands, y, 1, y, 1),
                     task->score == SCORE_COSINE ? cblas_ddot(bands, y, 1, projection->direction, 1) : 0);
    }
}

void project_run(const ProjectRoute *route, const Task *task, const Block *block, Run run,
                 const Projection *projection)
{
    const int64_t room = project_has_few_rows(task) ? SHORT_SLICE : PROJECT_SLICE;
    const int64_t length = slice_length(run.count, room, 8), end = run.first + run.count;
    const bool planar = block->strides.band != 1;
    for (int64_t first = run.first; first < end; first += length) {
        const int count = (int)min64(length, end - first);
        const PixelMatrix matrix =
            gather(task, block, block->pixels + first, count, projection->mean, route->slice, room);
        float *scores = block->scores + first * task_outputs(task);
        if (task->score == SCORE_LINEAR)
            project_linear(route, task, matrix, planar, count, projection->weights, scores);
        else
            project_whitened(task, matrix, planar, count, projection, scores);
    }
}
