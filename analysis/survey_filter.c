#include "analysis/survey_filter.h"

#include "analysis/dense.h"
#include "analysis/gas.h"
#include "core/samples.h"

#include <cblas.h>
#include <string.h>

#define OWN_SHARE 0.2
#define LOADING 1e-6
#define SMOOTH_SIZE 0.03
#define SMOOTH_LENGTH 50.0 // nm

// A filter gives several readings of a pixel: its score with each level of the gas taken out, and then its
// gain.
enum { READINGS = GAS_LEVELS + 1, GAIN = GAS_LEVELS, TARGET_LEVEL = 2 };
enum { SUMMED_AT_ONCE = 256, SCORED_AT_ONCE = 24, ALL_READINGS = SURVEY_FILTERS * READINGS };

int64_t survey_scratch_bytes(int64_t bands)
{
    return (bands + SUMMED_AT_ONCE + (int64_t)SURVEY_FILTERS * READINGS + 1) * bands *
           (int64_t)sizeof(double);
}

bool survey_scratch_open(SurveyScratch *scratch, int64_t bands, Arena *arena, Error *error)
{
    *scratch = (SurveyScratch){bands, arena_alloc(arena, bands * bands, sizeof(double), error),
                               arena_alloc(arena, SUMMED_AT_ONCE * bands, sizeof(double), error),
                               arena_alloc(arena, bands * SURVEY_FILTERS * READINGS, sizeof(double), error),
                               arena_alloc(arena, bands, sizeof(double), error)};
    return !error->status;
}

VECTORISED static void add_scaled(const double *restrict from, double factor, int64_t count,
                                  double *restrict to)
{
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

// The products are taken about the mean so far, or about the first pixel, which keeps a constant band exact.
void survey_sum(const SurveyScratch *scratch, const GasPixels *pixels, int sign, int64_t count, double *sums)
{
    const int64_t bands = scratch->bands;
    double *mean = sums, *products = sums + bands, *shift = scratch->target;
    if (!pixels->background)
        return;
    if (!count) {
        gas_pixels_load(pixels, pixels->numbers, 1, NULL, mean);
        memset(products, 0, (size_t)survey_triangle(bands) * sizeof *products);
    }
    memset(shift, 0, (size_t)bands * sizeof *shift);
    for (int64_t done = 0; done < pixels->background; done += SUMMED_AT_ONCE) {
        const int64_t rows = min64(SUMMED_AT_ONCE, pixels->background - done);
        gas_pixels_load(pixels, pixels->numbers + done, rows, mean, scratch->rows);
        for (int64_t row = 0; row < rows; row++)
            add_scaled(scratch->rows + row * bands, sign, bands, shift);
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)bands, (int)rows, 1, scratch->rows,
                    (int)bands, done > 0, scratch->matrix, (int)bands);
    }
    const double total = (double)(count + sign * pixels->background);
    for (int64_t i = 0; i < bands; products += bands - i++) {
        add_scaled(scratch->matrix + i * (bands + 1), sign, bands - i, products);
        add_scaled(shift + i, -shift[i] / total, bands - i, products);
        mean[i] += shift[i] / total;
    }
}

bool survey_sums_look_wild(const double *sums, int64_t bands, int64_t count)
{
    double largest_mean = 0, largest_sum = 0;
    const double *products = sums + bands;
    for (int64_t i = 0; i < bands; products += bands - i++) {
        largest_mean = fmax(largest_mean, fabs(sums[i]));
        largest_sum = isnan(*products) ? INFINITY : fmax(largest_sum, *products);
    }
    return sqrt(largest_sum / (double)count) > largest_mean;
}

void survey_pool(const double *sums, int64_t bands, int sign, double *pool)
{
    add_scaled(sums + bands, sign, survey_triangle(bands), pool);
}

// Values too small to matter are made 0, as subnormal numbers would slow the factoring.
void survey_smoothness(const double *wavelengths, int64_t bands, double *triangle)
{
    for (int64_t i = 0; i < bands; i++)
        for (int64_t j = i; j < bands; j++) {
            const double gap = (wavelengths[i] - wavelengths[j]) / SMOOTH_LENGTH;
            *triangle++ = fabs(gap) > 12 ? 0 : SMOOTH_SIZE * SMOOTH_SIZE * exp(-0.5 * gap * gap);
        }
}

// A short column trusts its own covariance less, as each of its pixels would weigh too much in it.
VECTORISED static void mix_covariance(const SurveyColumn *column, int64_t bands, bool blind,
                                      double *restrict matrix)
{
    const double share =
        OWN_SHARE * fmin(1, (double)column->count / (double)(GAS_LEAST_PIXELS_PER_BAND * bands));
    const double own = share / (double)(column->count - 1),
                 pooled = (1 - share) / (double)column->pool_freedom;
    const double *restrict mean = column->sums, *restrict products = mean + bands;
    const double *restrict pool = column->pool, *restrict smoothness = column->smoothness;
    for (int64_t i = 0, at = 0; i < bands; at += bands - ++i) {
        const double size = blind ? mean[i] : 0;
        for (int64_t j = i; j < bands; j++)
            matrix[i * bands + j] =
                own * products[at + j] + pooled * pool[at + j] + size * smoothness[at + j] * mean[j];
        matrix[i * (bands + 1)] += LOADING * (own * products[at + i] + pooled * pool[at + i]);
    }
}

// Sets weights whose score has a variance of 1, and returns their gain at the mean, or NaN.
static double find_weights(const SurveyScratch *scratch, const SurveyColumn *column, bool blind,
                           double *weights)
{
    const int64_t bands = scratch->bands;
    const double *mean = column->sums, *products = mean + bands, *smoothness = column->smoothness;
    mix_covariance(column, bands, blind, scratch->matrix);
    for (int64_t i = 0; i < bands; products += bands - i++) {
        scratch->target[i] =
            mean[i] * column->logs[i * GAS_LEVELS + TARGET_LEVEL] / GAS_ENHANCEMENTS[TARGET_LEVEL];
        if (*products > 0)
            continue;
        // A band that is constant in this column is left out of its filters.
        for (int64_t j = 0; j < bands; j++)
            scratch->matrix[min64(i, j) * bands + max64(i, j)] = i == j;
        scratch->target[i] = 0;
    }
    if (!dense_factor(scratch->matrix, (int)bands))
        return NAN;
    memcpy(weights, scratch->target, (size_t)bands * sizeof *weights);
    dense_solve(scratch->matrix, (int)bands, weights);
    const double energy = cblas_ddot((int)bands, weights, 1, scratch->target, 1);
    double variance = energy, *scaled = scratch->target;
    for (int64_t i = 0; i < bands; i++)
        scaled[i] = weights[i] * mean[i];
    for (int64_t i = 0; blind && i < bands; smoothness += bands - i++)
        variance -= scaled[i] * (2 * cblas_ddot((int)(bands - i), smoothness, 1, scaled + i, 1) -
                                 *smoothness * scaled[i]);
    if (!isnormal(variance) || variance < 0)
        return NAN;
    cblas_dscal((int)bands, 1 / sqrt(variance), weights, 1);
    return energy / sqrt(variance);
}

// Turns a filter's `own` weights into those of every reading. A reading is the product of its weights with x
// - m, plus its offset. The weights of one band lie together.
static void spread_weights(const SurveyColumn *column, int64_t bands, const double *own, double *weights,
                           double offsets[READINGS])
{
    for (int64_t band = 0; band < bands; band++, weights += ALL_READINGS) {
        const double *logs = column->logs + band * GAS_LEVELS;
        for (int level = 0; level < GAS_LEVELS; level++) {
            weights[level] = logs[level] == 0 ? own[band] : own[band] * exp(-logs[level]);
            offsets[level] += (weights[level] - own[band]) * column->sums[band];
        }
        weights[GAIN] = own[band] * logs[TARGET_LEVEL] / GAS_ENHANCEMENTS[TARGET_LEVEL];
        offsets[GAIN] += weights[GAIN] * column->sums[band];
    }
}

// Returns the amount of gas whose removal brings the score to 0. It interpolates between the levels, and
// extrapolates beyond them.
static double find_root(const double readings[READINGS])
{
    int level = 0;
    while (level < GAS_LEVELS - 2 && readings[level + 1] > 0)
        level++;
    return GAS_ENHANCEMENTS[level] + (GAS_ENHANCEMENTS[level + 1] - GAS_ENHANCEMENTS[level]) *
                                         readings[level] / (readings[level] - readings[level + 1]);
}

double survey_filter(const SurveyScratch *scratch, const SurveyColumn *column, const GasPixels *pixels,
                     const SurveyMaps *maps, int64_t first)
{
    const int bands = (int)scratch->bands;
    double gains[SURVEY_FILTERS], offsets[SURVEY_FILTERS][READINGS] = {0};
    for (int64_t filter = 0; filter < SURVEY_FILTERS; filter++) {
        gains[filter] = find_weights(scratch, column, filter == SURVEY_BLIND, scratch->rows);
        if (isnan(gains[filter]))
            return NAN;
        spread_weights(column, bands, scratch->rows, scratch->weights + filter * READINGS, offsets[filter]);
    }
    for (int64_t done = 0; done < pixels->count; done += SCORED_AT_ONCE) {
        const int count = (int)min64(SCORED_AT_ONCE, pixels->count - done);
        double readings[SCORED_AT_ONCE][SURVEY_FILTERS][READINGS];
        for (int i = 0; i < count; i++)
            memcpy(readings[i], offsets, sizeof offsets);
        gas_pixels_load(pixels, pixels->numbers + done, count, column->sums, scratch->rows);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, ALL_READINGS, bands, 1, scratch->rows,
                    bands, scratch->weights, ALL_READINGS, 1, (double *)readings, ALL_READINGS);
        for (int filter = 0; filter < SURVEY_FILTERS; filter++)
            for (int i = 0; i < count; i++) {
                const int64_t at = first + pixels->numbers[done + i];
                maps->scores[filter][at] = (float)readings[i][filter][0];
                maps->gains[filter][at] = (float)readings[i][filter][GAIN];
                maps->enhancements[filter][at] = (float)find_root(readings[i][filter]);
            }
    }
    return 1 / gains[SURVEY_PLAIN];
}
