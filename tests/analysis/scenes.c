#include "tests/analysis/scenes.h"

#include "tests/support.h"

#include <math.h>
#include <stdlib.h>

double *doubles(Arena *arena, int64_t count)
{
    double *values = arena_alloc(arena, count, sizeof *values, &(Error){0});
    assert_non_null(values);
    return values;
}

double *random_pixels(Arena *arena, int64_t pixels, int64_t bands, uint64_t seed)
{
    double *values = doubles(arena, pixels * bands);
    for (int64_t i = 0; i < pixels * bands; i++)
        values[i] = i % bands ? values[i - 1] + (double)random_between(&seed, -50, 50)
                              : (double)random_between(&seed, 0, 4000);
    return values;
}

double *covariance_of(Arena *arena, const double *values, int64_t pixels, int64_t bands)
{
    double *covariance = doubles(arena, bands * bands);
    for (int64_t i = 0; i < bands; i++) {
        for (int64_t j = 0; j < bands; j++) {
            long double x = 0, y = 0, xy = 0; // exact, for whole numbers
            for (const double *pixel = values; pixel < values + pixels * bands; pixel += bands)
                x += pixel[i], y += pixel[j], xy += (long double)pixel[i] * pixel[j];
            covariance[i * bands + j] = (double)((pixels * xy - x * y) / (pixels * (pixels - 1)));
        }
    }
    return covariance;
}

double *random_covariance(Arena *arena, int64_t bands, uint64_t seed)
{
    return covariance_of(arena, random_pixels(arena, 4 * bands, bands, seed), 4 * bands, bands);
}

double *with_eigenvalues(Arena *arena, const double *eigenvalues, int64_t bands, double **reflection)
{
    double *h = *reflection = doubles(arena, bands * bands), *matrix = doubles(arena, bands * bands);
    const int64_t squares = bands * (bands + 1) * (2 * bands + 1) / 6; // of the normal (1, 2, 3, ...)
    for (int64_t i = 0; i < bands; i++)
        for (int64_t j = 0; j < bands; j++)
            h[i * bands + j] = (i == j) - (double)(2 * (i + 1) * (j + 1)) / (double)squares;
    for (int64_t i = 0; i < bands; i++) {
        for (int64_t j = 0; j <= i; j++) {
            long double sum = 0;
            for (int64_t k = 0; k < bands; k++)
                sum += (long double)h[i * bands + k] * eigenvalues[k] * h[j * bands + k];
            matrix[i * bands + j] = matrix[j * bands + i] = (double)sum;
        }
    }
    return matrix;
}

int64_t moved(int64_t band)
{
    return band ? band + 2 : 1;
}

double *with_idle_bands(Arena *arena, const double *matrix, int64_t bands)
{
    const int64_t size = bands + 2;
    double *wider = doubles(arena, size * size);
    for (int64_t i = 0; i < size; i++)
        wider[i] = wider[i * size] = NAN;
    for (int64_t i = 0; i < bands; i++)
        for (int64_t j = 0; j < bands; j++)
            wider[moved(i) * size + moved(j)] = matrix[i * bands + j];
    return wider;
}

double form(const double *left, const double *matrix, const double *right, int64_t size)
{
    long double sum = 0;
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < size; j++)
            sum += (long double)left[i] * matrix[i * size + j] * right[j];
    return (double)sum;
}

// Eliminating M from [M r; l' 0] leaves -l' M^-1 r in the corner.
double inverse_form(const double *left, const double *matrix, const double *right, int64_t size)
{
    const int64_t n = size + 1;
    long double *a = calloc((size_t)(n * n), sizeof *a);
    for (int64_t i = 0; i < size; i++) {
        for (int64_t j = 0; j < size; j++)
            a[i * n + j] = matrix[i * size + j];
        a[i * n + size] = right[i];
        a[size * n + i] = left[i];
    }
    for (int64_t k = 0; k < size; k++)
        for (int64_t i = k + 1; i < n; i++)
            for (int64_t j = k + 1; j < n; j++)
                a[i * n + j] -= a[i * n + k] / a[k * n + k] * a[k * n + j];
    const double result = (double)-a[n * n - 1];
    free(a);
    return result;
}

void check_near(double got, double want, double tolerance, int line)
{
    if (isnan(want) ? !isnan(got) : !(fabs(got - want) <= tolerance))
        fail_msg("line %d: %.17g is not within %g of %.17g", line, got, tolerance, want);
}
