#include "analysis/gas_pixels.h"

#include "core/samples.h"

#include <cblas.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

static inline ALWAYS_INLINE void widen_as(SampleType type, const GasPixels *pixels, const uint32_t *numbers,
                                          int64_t count, const double *restrict origin, double *restrict rows)
{
    const int64_t bands = pixels->bands;
    for (int64_t i = 0; i < count; i++)
        for (int64_t band = 0; band < bands; band++)
            rows[i * bands + band] =
                sample_minus(pixels->values, type, numbers[i] * bands + band, origin ? origin[band] : 0);
}

VECTORISED static void widen(const GasPixels *pixels, const uint32_t *numbers, int64_t count,
                             const double *origin, double *rows)
{
    // The usual types get loops of their own.
    if (pixels->type == TYPE_FLOAT32)
        widen_as(TYPE_FLOAT32, pixels, numbers, count, origin, rows);
    else if (pixels->type == TYPE_INT16)
        widen_as(TYPE_INT16, pixels, numbers, count, origin, rows);
    else
        widen_as(pixels->type, pixels, numbers, count, origin, rows);
}

void gas_pixels_load(const GasPixels *pixels, const uint32_t *numbers, int64_t count, const double *origin,
                     double *rows)
{
    const bool as_stored = !pixels->gains && !pixels->logarithm;
    widen(pixels, numbers, count, as_stored ? origin : NULL, rows);
    const int64_t bands = pixels->bands;
    for (double *row = rows; !as_stored && row < rows + count * bands; row += bands)
        for (int64_t band = 0; band < bands; band++) {
            const double value =
                pixels->gains ? row[band] * pixels->gains[band] + pixels->offsets[band] : row[band];
            row[band] = (pixels->logarithm ? log(value) : value) - (origin ? origin[band] : 0);
        }
    for (int64_t band = 0; pixels->dead && band < bands; band++)
        for (int64_t i = 0; pixels->dead[band] && i < count; i++)
            rows[i * bands + band] = 0;
}

static float largest_value(const GasPixels *pixels, int64_t index)
{
    double row[MAX_BANDS], largest = 0;
    gas_pixels_load(pixels, &pixels->numbers[index], 1, NULL, row);
    for (int64_t band = 0; band < pixels->bands; band++)
        largest = fmax(largest, fabs(row[band]));
    return (float)fmin(largest, FLT_MAX);
}

static int compare_floats(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

void gas_pixels_drop_wild(GasPixels *pixels)
{
    enum { WILD = 300, MOST_SAMPLES = 1001 };
    GasPixels plain = *pixels;
    plain.logarithm = false;
    const int64_t samples = min64(plain.background, MOST_SAMPLES);
    float largest[MOST_SAMPLES];
    for (int64_t i = 0; i < samples; i++)
        largest[i] = largest_value(&plain, i * plain.background / samples);
    qsort(largest, (size_t)samples, sizeof *largest, compare_floats);
    const double limit = largest[samples / 2] > 0 ? WILD * (double)largest[samples / 2] : INFINITY;
    pixels->count = pixels->background = 0;
    for (int64_t i = 0; i < plain.count; i++) {
        if (largest_value(&plain, i) > limit)
            continue;
        pixels->numbers[pixels->count++] = plain.numbers[i];
        pixels->background += i < plain.background;
    }
}

VECTORISED static void add_rows(const double *restrict rows, int64_t count, int64_t bands,
                                double *restrict sums)
{
    for (int64_t i = 0; i < count; i++)
        for (int64_t band = 0; band < bands; band++)
            sums[band] += rows[i * bands + band];
}

void gas_pixels_moments(const GasPixels *pixels, double *mean, double *products, double *rows)
{
    const int64_t bands = pixels->bands;
    // Summing from the first pixel keeps the mean of a constant band exact, and so its variance 0.
    double *first = products;
    gas_pixels_load(pixels, pixels->numbers, 1, NULL, first);
    memset(mean, 0, (size_t)bands * sizeof *mean);
    for (int64_t done = 0; done < pixels->background; done += GAS_CHUNK) {
        const int64_t count = min64(GAS_CHUNK, pixels->background - done);
        gas_pixels_load(pixels, pixels->numbers + done, count, first, rows);
        add_rows(rows, count, bands, mean);
    }
    for (int64_t band = 0; band < bands; band++)
        mean[band] = first[band] + mean[band] / (double)pixels->background;
    for (int64_t done = 0; done < pixels->background; done += GAS_CHUNK) {
        const int count = (int)min64(GAS_CHUNK, pixels->background - done);
        gas_pixels_load(pixels, pixels->numbers + done, count, mean, rows);
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)bands, count, 1, rows, (int)bands, done > 0,
                    products, (int)bands);
    }
    for (int64_t i = 0; i < bands; i++)
        for (int64_t j = i + 1; j < bands; j++)
            products[i * bands + j] = products[j * bands + i];
}
