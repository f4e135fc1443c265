// Each slice is centred on its own mean. The products of the gap between that and the mean so far are added
// with its own, which is Chan's merge.
#include "core/samples.h"
#include "cpu/routes.h"

#include <cblas.h>
#include <string.h>

enum { DOUBLE_SLICE = 504, LANES = 8 };
enum { MOST_SLICES = 512 }; // in the plain sums, which keeps their rounding under 6e-14

static int64_t most_pixels(const Task *task)
{
    return (task->arithmetic == ARITHMETIC_SINGLE ? SINGLE_SLICE : DOUBLE_SLICE) - 1;
}

void real_layout(RealRoute *route, const Task *task, const FloatKernel *kernel, Carver *sums, Carver *scratch)
{
    const int64_t bands = task->bands, stride = round_up(bands, 16), room = most_pixels(task) + 1;
    const int64_t single_bands = task->arithmetic == ARITHMETIC_SINGLE ? bands : 0;
    route->kernel = kernel;
    route->sums.stride = stride;
    route->sums.products = carve(sums, stride * stride, sizeof(double));
    route->sums.origins = carve(sums, stride, sizeof(double));
    route->sums.offsets = carve(sums, stride, sizeof(double));
    route->sums.gaps = carve(sums, stride, sizeof(double));
    int64_t bytes = kernel ? 0 : bands * room * (int64_t)sizeof(double);
    for (; kernel; kernel = kernel->fallback)
        bytes = max64(bytes, kernel->scratch_bytes(stride));
    route->scratch = carve(scratch, bytes, 1);
    route->single_slice = carve(scratch, single_bands * room, sizeof(float));
    route->single_products = carve(scratch, single_bands * bands, sizeof(float));
}

VECTORISED static void centre_planar(PixelMatrix matrix, int64_t bands, int64_t count,
                                     double *restrict offset)
{
    for (int64_t band = 0; band < bands; band++) {
        double *restrict row = matrix.values + band * matrix.band_step, lanes[LANES] = {0}, sum = 0;
        int64_t p = 0;
        for (; p + LANES <= count; p += LANES)
            for (int lane = 0; lane < LANES; lane++)
                lanes[lane] += row[p + lane];
        for (; p < count; p++)
            sum += row[p];
        for (int lane = 0; lane < LANES; lane++)
            sum += lanes[lane];
        offset[band] = sum / (double)count;
        for (p = 0; p < count; p++)
            row[p] -= offset[band];
    }
}

VECTORISED static void centre_interleaved(PixelMatrix matrix, int64_t bands, int64_t count,
                                          double *restrict offset)
{
    double *restrict values = matrix.values;
    memset(offset, 0, (size_t)bands * sizeof *offset);
    for (int64_t p = 0; p < count; p++)
        for (int64_t band = 0; band < bands; band++)
            offset[band] += values[p * bands + band];
    for (int64_t band = 0; band < bands; band++)
        offset[band] /= (double)count;
    for (int64_t p = 0; p < count; p++)
        for (int64_t band = 0; band < bands; band++)
            values[p * bands + band] -= offset[band];
}

// A band that float32 cannot square is made infinite, which the finished matrix reports.
static void mark_underflow(const RealRoute *route, PixelMatrix matrix, int64_t bands, int64_t count)
{
    for (int64_t band = 0; band < bands; band++) {
        double *values = matrix.values + band * matrix.band_step, reach = 0;
        for (int64_t p = 0; p < count && (reach == 0 || underflows_single(0, reach)); p++)
            reach = fmax(reach, fabs(values[p * matrix.pixel_step]));
        if (underflows_single(route->sums.origins[band], reach))
            values[0] = INFINITY;
    }
}

VECTORISED static void narrow(const double *restrict wide, float *restrict single, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        single[i] = (float)wide[i];
}

VECTORISED static void add_triangle(const float *restrict single, double *restrict products, int64_t stride,
                                    int64_t bands)
{
    for (int64_t i = 0; i < bands; i++)
        for (int64_t j = 0; j <= i; j++)
            products[i * stride + j] += single[i * bands + j];
}

static void multiply(const RealRoute *route, const Task *task, PixelMatrix matrix, bool planar, int64_t count)
{
    const int bands = (int)task->bands, lead = (int)(planar ? matrix.band_step : matrix.pixel_step);
    const enum CBLAS_TRANSPOSE form = planar ? CblasNoTrans : CblasTrans;
    if (task->arithmetic == ARITHMETIC_DOUBLE) {
        cblas_dsyrk(CblasRowMajor, CblasLower, form, bands, (int)count, 1, matrix.values, lead, 1,
                    route->sums.products, (int)route->sums.stride);
        return;
    }
    narrow(matrix.values, route->single_slice, (int64_t)lead * (planar ? bands : count));
    cblas_ssyrk(CblasRowMajor, CblasLower, form, bands, (int)count, 1, route->single_slice, lead, 0,
                route->single_products, bands);
    add_triangle(route->single_products, route->sums.products, route->sums.stride, bands);
}

// Joins the slice's mean to the mean so far, and sets the gaps between them.
static void join_means(RealRoute *route, const Task *task, int64_t count, Moments *moments)
{
    if (route->slices == MOST_SLICES)
        real_drain(route, task, moments);
    route->slices++;
    const FloatSums *sums = &route->sums;
    Cell *means = moments_row(moments, task->bands);
    const int64_t before = moments_count(moments);
    for (int64_t band = 0; band < task->bands; band++)
        sums->gaps[band] =
            cell_join_mean(&means[band], before, sums->origins[band], sums->offsets[band], count);
    means[task->bands].exact += count;
}

// The gaps go in as one more pixel.
static void add_by_blas(RealRoute *route, const Task *task, const Block *block, Run run, Moments *moments)
{
    const int64_t bands = task->bands, length = slice_length(run.count, most_pixels(task), 1);
    const bool planar = block->strides.band != 1;
    const FloatSums *sums = &route->sums;
    for (int64_t done = 0; done < run.count; done += length) {
        const uint32_t *pixels = block->pixels + run.first + done;
        const int64_t count = min64(length, run.count - done);
        for (int64_t band = 0; band < bands; band++)
            sums->origins[band] = observation_minus(
                block->values, task->type, pixels[0] + band * block->strides.band, block->neighbour, 0);
        const PixelMatrix matrix =
            gather(task, block, pixels, count, sums->origins, route->scratch, most_pixels(task) + 1);
        if (task->arithmetic == ARITHMETIC_SINGLE)
            mark_underflow(route, matrix, bands, count);
        (planar ? centre_planar : centre_interleaved)(matrix, bands, count, sums->offsets);
        join_means(route, task, count, moments);
        for (int64_t band = 0; band < bands; band++)
            matrix.values[count * matrix.pixel_step + band * matrix.band_step] = sums->gaps[band];
        multiply(route, task, matrix, planar, count + 1);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain of fallbacks
static void add_by_kernel(RealRoute *route, const Task *task, const FloatKernel *kernel, FloatSlice whole,
                          Moments *moments)
{
    const int64_t length = slice_length(whole.count, kernel->slice_pixels, kernel->pixel_step);
    for (int64_t done = 0; done < whole.count; done += length) {
        FloatSlice slice = whole;
        slice.pixels += done;
        slice.count = min64(length, whole.count - done);
        if (!kernel->pack(&slice, route->scratch, &route->sums)) {
            add_by_kernel(route, task, kernel->fallback, slice, moments);
            continue;
        }
        join_means(route, task, slice.count, moments);
        kernel->multiply(&slice, route->scratch, &route->sums);
    }
}

void real_add(RealRoute *route, const Task *task, const Block *block, Run run, Moments *moments)
{
    const FloatSlice whole = {block->values,       block->pixels + run.first, run.count, task->bands,
                              block->strides.band, block->neighbour,          task->type};
    if (route->kernel)
        add_by_kernel(route, task, route->kernel, whole, moments);
    else
        add_by_blas(route, task, block, run, moments);
}

VECTORISED static void drain_row(double *restrict products, int64_t count, Cell *restrict cells)
{
    for (int64_t j = 0; j < count; j++)
        cell_add(&cells[j], products[j]);
}

void real_drain(RealRoute *route, const Task *task, Moments *moments)
{
    for (int64_t i = 0; i < task->bands; i++) {
        double *products = route->sums.products + i * route->sums.stride;
        if (moments)
            drain_row(products, i + 1, moments_row(moments, i));
        memset(products, 0, (size_t)(i + 1) * sizeof *products);
    }
    route->slices = 0;
}
