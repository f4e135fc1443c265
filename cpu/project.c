#include "core/samples.h"
#include "cpu/routes.h"

#include <cblas.h>

enum { PROJECT_SLICE = 312 }; // no power of two, so that rows fall in different cache sets

// With few rows most of the time goes into widening the pixels, and a short slice stays in the core's cache.
enum { SHORT_SLICE = 72 };

// A group with fewer pixels in a block would leave most of a kernel's tile empty.
enum { SHORT_RUN = 16 };

bool project_has_few_rows(const Task *task)
{
    return task->kind == TASK_PROJECT && task->shape.form != WEIGHTS_TRIANGULAR && task->shape.rows <= 32;
}

void project_layout(ProjectRoute *route, const Task *task, const ScoreKernel *kernel, bool has_groups,
                    Carver *carver)
{
    const ProjectionShape shape = task->shape;
    route->kernel = type_widens(task->type) ? kernel : NULL;
    route->room = project_has_few_rows(task) ? SHORT_SLICE : PROJECT_SLICE;
    if (route->kernel) {
        const size_t row_bytes = MOST_TILE_PIXELS * sizeof(double);
        route->room = has_groups ? SHORT_RUN : 0;
        route->scratch =
            (ScoreScratch){carve(carver, min64(CHUNK_BANDS, task->bands), row_bytes),
                           carve(carver, shape.rows, row_bytes), carve(carver, shape.directions, row_bytes),
                           carve(carver, task->may_split * task->bands, row_bytes / 2)};
    }
    route->slice = carve(carver, task->bands * route->room, sizeof(double));
    route->projected =
        carve(carver, (shape.form == WEIGHTS_DENSE) * shape.rows * route->room, sizeof(double));
    route->along = carve(carver, shape.directions * route->room, sizeof(double));
}

// Each pixel of `x` times each of the rows. A pixel's products lie side by side in `products`.
static PixelMatrix multiply(PixelMatrix x, int count, int columns, const double *matrix, int rows,
                            double *products)
{
    const bool planar = x.band_step != 1;
    cblas_dgemm(CblasRowMajor, planar ? CblasTrans : CblasNoTrans, CblasTrans, count, rows, columns, 1,
                x.values, planar ? (int)x.band_step : columns, matrix, columns, 0, products, rows);
    return (PixelMatrix){products, rows, 1};
}

VECTORISED static void scale_bands(PixelMatrix x, int count, int bands, const double *scales)
{
    for (int64_t band = 0; x.band_step != 1 && band < bands; band++)
        for (int64_t p = 0; p < count; p++)
            x.values[band * x.band_step + p] *= scales[band];
    for (int64_t p = 0; x.band_step == 1 && p < count; p++)
        for (int64_t band = 0; band < bands; band++)
            x.values[p * bands + band] *= scales[band];
}

// Returns y. Only dense weights need room for it, as the other forms work in place.
static PixelMatrix weigh(const Task *task, PixelMatrix x, int count, const double *weights, double *room)
{
    const int bands = (int)task->bands;
    if (task->shape.form == WEIGHTS_DENSE)
        return multiply(x, count, bands, weights, (int)task->shape.rows, room);
    if (task->shape.form == WEIGHTS_DIAGONAL)
        scale_bands(x, count, bands, weights);
    else if (x.band_step != 1)
        cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, bands, count, 1,
                    weights, bands, x.values, (int)x.band_step);
    else
        cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, count, bands, 1, weights,
                    bands, x.values, bands);
    return x;
}

VECTORISED static void add_energies(PixelMatrix y, int count, int axes, double *restrict energy)
{
    for (int64_t axis = 0; y.band_step != 1 && axis < axes; axis++)
        for (int64_t p = 0; p < count; p++)
            energy[p] += y.values[axis * y.band_step + p] * y.values[axis * y.band_step + p];
    for (int64_t p = 0; y.band_step == 1 && p < count; p++)
        energy[p] += cblas_ddot(axes, y.values + p * axes, 1, y.values + p * axes, 1);
}

static void score(const ProjectRoute *route, const Task *task, PixelMatrix y, int count,
                  const double *directions, float *scores, ScoreSteps steps)
{
    const ProjectionShape shape = task->shape;
    const int axes = (int)shape_axes(shape, task->bands), outputs = (int)task_outputs(task);
    double energy[PROJECT_SLICE] = {0};
    if (shape.score != SCORE_LINEAR)
        add_energies(y, count, axes, energy);
    // For one direction, dgemm would spend longer on copying y than on the products.
    if (shape.directions == 1 && y.band_step != 1)
        cblas_dgemv(CblasRowMajor, CblasTrans, axes, count, 1, y.values, (int)y.band_step, directions, 1, 0,
                    route->along, 1);
    else if (shape.directions == 1)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, count, axes, 1, y.values, axes, directions, 1, 0,
                    route->along, 1);
    else if (shape.directions)
        multiply(y, count, axes, directions, outputs, route->along);
    for (int p = 0; p < count; p++)
        for (int output = 0, i = p * outputs; output < outputs; output++, i++)
            scores[p * steps.pixel + output * steps.output] =
                shape.score == SCORE_LINEAR
                    ? (float)y.values[i]
                    : score_of(shape.score, energy[p], shape.directions ? route->along[i] : 0);
}

static void score_by_blas(const ProjectRoute *route, const ScoreTile *tile)
{
    const Task *task = tile->task;
    const Block *block = tile->block;
    const Projection *projection = tile->projection;
    const int count = (int)tile->count;
    const PixelMatrix x =
        gather(task, block, block->pixels + tile->first, count, projection->mean, route->slice, route->room);
    const PixelMatrix y = weigh(task, x, count, projection->weights, route->projected);
    score(route, task, y, count, projection->directions,
          block->scores + tile->first * block->score_steps.pixel, block->score_steps);
}

void project_run(const ProjectRoute *route, ScoreTile run)
{
    const bool by_kernel = route->kernel && run.count > route->room;
    const int64_t length = by_kernel ? route->kernel->pixels : slice_length(run.count, route->room, 8);
    for (int64_t done = 0; done < run.count; done += length) {
        ScoreTile tile = run;
        tile.first += done;
        tile.count = min64(length, run.count - done);
        if (by_kernel)
            route->kernel->score(&tile, &route->scratch);
        else
            score_by_blas(route, &tile);
    }
}
