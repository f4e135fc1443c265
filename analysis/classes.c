#include "analysis/classes.h"

#include "base/blas_threads.h"
#include "core/samples.h"

#include <cblas.h>
#include <math.h>

// Adds one class to row `i` of both matrices. `offset` is its mean less that of all the classes.
VECTORISED static void pool_row(const Classes *classes, int64_t c, int64_t i, const double *offset,
                                double pixels, double *restrict total, double *restrict pooled)
{
    const int64_t bands = classes->bands;
    const double *own = classes->covariances + (c * bands + i) * bands, count = (double)classes->pixels[c];
    const double divisor = pixels - (double)classes->ddof, within = (count - (double)classes->ddof) / divisor;
    for (int64_t j = 0; j < bands; j++) {
        total[j] += within * own[j] + count / divisor * (offset[i] * offset[j]);
        pooled[j] += count / pixels * own[j];
    }
}

// The sums are taken about the first class's mean, so that a constant band has no variance at all.
bool classes_pool(const Classes *classes, double *mean, double *total, double *pooled, Arena *arena,
                  Error *error)
{
    const int64_t bands = classes->bands;
    double *centre = arena_alloc(arena, bands, sizeof *centre, error);
    double *offsets = arena_alloc(arena, classes->count * bands, sizeof *offsets, error), pixels = 0;
    if (error->status)
        return false;
    for (int64_t c = 0; c < classes->count; c++)
        pixels += (double)classes->pixels[c];
    for (int64_t c = 0; c < classes->count; c++)
        for (int64_t i = 0; i < bands; i++)
            centre[i] +=
                (double)classes->pixels[c] / pixels * (classes->means[c * bands + i] - classes->means[i]);
    for (int64_t c = 0; c < classes->count; c++)
        for (int64_t i = 0; i < bands; i++)
            offsets[c * bands + i] = classes->means[c * bands + i] - classes->means[i] - centre[i];
    // A row stays in the cache while all the classes are added to it.
    for (int64_t i = 0; i < bands; i++)
        for (int64_t c = 0; c < classes->count; c++)
            pool_row(classes, c, i, offsets + c * bands, pixels, total + i * bands, pooled + i * bands);
    for (int64_t i = 0; i < bands; i++)
        mean[i] = classes->means[i] + centre[i];
    return true;
}

// Left to itself, GCC makes vectors of the axes and not of the pixels, which is several times slower.
typedef double Lanes __attribute__((vector_size(32), aligned(8), may_alias));
enum { SLICE = 32, SLICE_VECTORS = SLICE * sizeof(double) / sizeof(Lanes) };

// Adds the squares of whitener y - mean, for each pixel of a slice.
static inline ALWAYS_INLINE void add_distances(const double *whitener, const double *mean, int64_t axes,
                                               const Lanes *slice, Lanes *sums)
{
    for (int64_t i = 0; i < axes; i++) {
        Lanes row[SLICE_VECTORS];
        for (int v = 0; v < SLICE_VECTORS; v++)
            row[v] = whitener[i * axes + i] * slice[i * SLICE_VECTORS + v] - mean[i];
        for (int64_t j = 0; j < i; j++)
            for (int v = 0; v < SLICE_VECTORS; v++)
                row[v] += whitener[i * axes + j] * slice[j * SLICE_VECTORS + v];
        for (int v = 0; v < SLICE_VECTORS; v++)
            sums[v] += row[v] * row[v];
    }
}

VECTORISED static void choose_in_slice(const ClassRule *rule, const float *values, int64_t step,
                                       int64_t pixels, double *room, int32_t *chosen)
{
    const int64_t axes = rule->axes;
    double least[SLICE], best[SLICE], sums[SLICE];
    for (int64_t i = 0; i < axes; i++)
        for (int64_t p = 0; p < pixels; p++)
            room[i * SLICE + p] = values[i * step + p];
    for (int p = 0; p < SLICE; p++) {
        least[p] = INFINITY;
        best[p] = -1;
    }
    for (int64_t c = 0; c < rule->count; c++) {
        const double *mean = rule->means + c * axes;
        for (int p = 0; p < SLICE; p++)
            sums[p] = rule->penalties[c];
        if (rule->whiteners)
            add_distances(rule->whiteners + c * axes * axes, mean, axes, (const Lanes *)room, (Lanes *)sums);
        for (int64_t i = 0; !rule->whiteners && i < axes; i++)
            for (int p = 0; p < SLICE; p++)
                sums[p] += (room[i * SLICE + p] - mean[i]) * (room[i * SLICE + p] - mean[i]);
        for (int p = 0; p < SLICE; p++) {
            best[p] = sums[p] < least[p] ? (double)c : best[p];
            least[p] = sums[p] < least[p] ? sums[p] : least[p];
        }
    }
    for (int64_t p = 0; p < pixels; p++)
        chosen[p] = (int32_t)best[p];
}

VECTORISED static void choose_by_blas(const ClassRule *rule, const float *values, int64_t step,
                                      int64_t pixels, double *room, int32_t *chosen)
{
    const int64_t axes = rule->axes;
    double least[CLASS_TILE], sums[CLASS_TILE];
    for (int64_t p = 0; p < pixels; p++) {
        least[p] = INFINITY;
        chosen[p] = -1;
    }
    for (int64_t c = 0; c < rule->count; c++) {
        for (int64_t i = 0; i < axes; i++)
            for (int64_t p = 0; p < pixels; p++)
                room[i * pixels + p] = values[i * step + p];
        cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, (int)axes, (int)pixels,
                    1, rule->whiteners + c * axes * axes, (int)axes, room, (int)pixels);
        for (int64_t p = 0; p < pixels; p++)
            sums[p] = rule->penalties[c];
        for (int64_t i = 0; i < axes; i++) {
            const double mean = rule->means[c * axes + i], *row = room + i * pixels;
            for (int64_t p = 0; p < pixels; p++)
                sums[p] += (row[p] - mean) * (row[p] - mean);
        }
        for (int64_t p = 0; p < pixels; p++) {
            chosen[p] = sums[p] < least[p] ? (int32_t)c : chosen[p];
            least[p] = sums[p] < least[p] ? sums[p] : least[p];
        }
    }
}

// The first of equal classes wins.
void class_rule_apply(const ClassRule *rule, const float *values, int64_t step, int64_t pixels, double *room,
                      int32_t *chosen)
{
    if (!class_rule_calls_blas(rule)) {
        for (int64_t first = 0; first < pixels; first += SLICE)
            choose_in_slice(rule, values + first, step, min64(SLICE, pixels - first), room, chosen + first);
        return;
    }
    const int threads = blas_keep_to_one_thread();
    choose_by_blas(rule, values, step, pixels, room, chosen);
    blas_restore_threads(threads);
}
