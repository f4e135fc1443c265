// Components and detectors, against their defining formulae.
#include "analysis/components.h"
#include "analysis/fit.h"
#include "tests/analysis/scenes.h"
#include "tests/support.h"

#include <math.h>

enum { BANDS = 30, WIDE = BANDS + 2, ENTRIES = WIDE * WIDE };

static Arena arena;

// Checks that the idle bands have no weight, and drops them.
static double *narrow(const double *row)
{
    assert_true(row[0] == 0 && row[2] == 0);
    double *values = doubles(&arena, BANDS);
    for (int i = 0; i < BANDS; i++)
        values[i] = row[moved(i)];
    return values;
}

static double largest_entry(const double *row)
{
    double largest = 0;
    for (int i = 0; i < BANDS; i++)
        largest = fabs(row[i]) > fabs(largest) ? row[i] : largest;
    return largest;
}

static void pca_finds_known_eigenvectors(void **state)
{
    (void)state;
    double want[BANDS], *vectors;
    for (int i = 0; i < BANDS; i++)
        want[i] = 1000 * pow(0.7, i);
    const double *matrix = with_idle_bands(&arena, with_eigenvalues(&arena, want, BANDS, &vectors), BANDS);
    for (int64_t count = 0; count <= 3; count += 3) {
        Components got = {count, .eigenvalues = doubles(&arena, WIDE), .weights = doubles(&arena, ENTRIES)};
        Error error = {0};
        assert_ok(components_find(matrix, NULL, WIDE, &got, &error), &error);
        assert_int_equal(got.count, count ? count : BANDS);
        assert_int_equal(got.used_bands, BANDS);
        for (int i = 0; i < BANDS; i++)
            assert_near(got.eigenvalues[i], want[i], 1e-10);
        for (int64_t i = 0; i < got.count; i++) {
            const double *weights = narrow(got.weights + i * WIDE), *vector = vectors + i * BANDS;
            for (int j = 0; j < BANDS; j++)
                assert_near(weights[j], copysign(1, largest_entry(vector)) * vector[j], 1e-9);
        }
    }
    Error error = {0};
    assert_false(components_find(matrix, NULL, WIDE, &(Components){.count = BANDS + 1}, &error));
    assert_int_equal(error.status, STATUS_OPTIONS);
    assert_contains(error.text, "-k 30 or less");
}

static void mnf_whitens_the_noise_and_sorts_the_signal(void **state)
{
    (void)state;
    const double *signal = random_covariance(&arena, BANDS, 1), *noise = random_covariance(&arena, BANDS, 2);
    for (int64_t count = 0; count <= 3; count += 3) {
        Components got = {count, .eigenvalues = doubles(&arena, WIDE), .weights = doubles(&arena, ENTRIES)};
        Error error = {0};
        assert_ok(components_find(with_idle_bands(&arena, signal, BANDS),
                                  with_idle_bands(&arena, noise, BANDS), WIDE, &got, &error),
                  &error);
        for (int64_t i = 0; i < got.count; i++) {
            const double *left = narrow(got.weights + i * WIDE);
            assert_true(largest_entry(left) > 0);
            assert_true(!i || got.eigenvalues[i] < got.eigenvalues[i - 1]);
            for (int64_t j = 0; j <= i; j++) {
                const double *right = narrow(got.weights + j * WIDE);
                assert_near(form(left, noise, right, BANDS), i == j, 1e-9);
                assert_near(form(left, signal, right, BANDS), i == j ? got.eigenvalues[i] : 0, 1e-9);
            }
        }
    }
}

static void singular_noise_is_refused(void **state)
{
    (void)state;
    const double noises[][4] = {{2, 2, 2, 2}, {1, 0, 0, 0}, {NAN, NAN, NAN, 1}, {NAN, NAN, NAN, NAN}};
    for (int i = 0; i < 4; i++) {
        Error error = {0};
        Components got = {1, .eigenvalues = (double[2]){0}, .weights = (double[2]){0}};
        assert_false(components_find((double[]){4, 1, 1, 4}, noises[i], 2, &got, &error));
        assert_contains(error.text, i < 3 ? "noise covariance is singular: rank 1" : "rank 0");
    }
}

static int64_t rows_of(ModelId method)
{
    return model_kinds[method].rows == ROWS_FILTERS ? 1 : WIDE;
}

static bool fit_detector(ModelId method, const double *mean, const double *covariance, const double *target,
                         int64_t bands, const Projection *projection, Error *error)
{
    Arena scratch = {0};
    const Background background = {&(Settings){.ddof = 1},
                                   bands,
                                   mean,
                                   covariance,
                                   .targets = target,
                                   .target_count = 1,
                                   .rounding.sizes = mean,
                                   .scratch = &scratch};
    const bool fitted = model_fits[method](&background, &(Fitted){.projection = *projection}, error);
    arena_free(&scratch);
    return fitted;
}

// As core/projection.h defines it.
static double score(ModelId method, const Projection *projection, const double *pixel)
{
    double energy = 0, along = 0;
    for (int64_t row = 0; row < rows_of(method); row++) {
        double y = 0;
        for (int64_t band = 0; band < WIDE; band++) {
            const double weight = projection->weights[row * WIDE + band];
            assert_true(method == MODEL_MF || band <= row || weight == 0);
            y += weight * (pixel[band] - projection->mean[band]);
        }
        if (model_kinds[method].score == SCORE_LINEAR)
            return y;
        energy += y * y;
        along += method == MODEL_ACE ? y * projection->directions[row] : 0;
    }
    return model_kinds[method].score == SCORE_ENERGY ? energy : along * along / energy;
}

static void detectors_follow_their_formulae(void **state)
{
    (void)state;
    const double *matrix = random_covariance(&arena, BANDS, 3);
    double *mean = random_pixels(&arena, 3, WIDE, 4), *target = mean + WIDE, *pixel = target + WIDE;
    mean[0] = target[0] = target[2] = NAN;
    double d[BANDS], z[BANDS];
    for (int i = 0; i < BANDS; i++) {
        d[i] = target[moved(i)] - mean[moved(i)];
        z[i] = pixel[moved(i)] - mean[moved(i)];
    }
    const double zz = inverse_form(z, matrix, z, BANDS), dz = inverse_form(d, matrix, z, BANDS),
                 dd = inverse_form(d, matrix, d, BANDS);
    const double want[] = {[MODEL_RX] = zz, [MODEL_MF] = dz / dd, [MODEL_ACE] = dz * dz / (dd * zz)};
    for (ModelId method = MODEL_RX; method <= MODEL_ACE; method++) {
        // Filled with other numbers, and no larger than promised.
        const Projection projection = {random_pixels(&arena, 1, WIDE, 5),
                                       random_pixels(&arena, rows_of(method), WIDE, 6),
                                       method == MODEL_ACE ? random_pixels(&arena, 1, WIDE, 7) : NULL};
        Error error = {0};
        assert_ok(fit_detector(method, mean, with_idle_bands(&arena, matrix, BANDS),
                               method == MODEL_RX ? NULL : target, WIDE, &projection, &error),
                  &error);
        assert_near(projection.mean[0], 0, 0);
        assert_near(score(method, &projection, pixel) / want[method], 1, 1e-9);
    }
}

static void detectors_refuse_what_has_no_answer(void **state)
{
    (void)state;
    const struct {
        double covariance[4], target[2];
        const char *message;
    } cases[] = {
        {{4, 1, 1, 4}, {5, 7}, "target equals the mean"},
        {{4, 0, 0, 0}, {5, 9}, "target equals the mean"},
        {{4, 1, 1, 4}, {6, NAN}, "no value for number 2"},
        {{4, 2, 2, 1}, {6, 9}, "singular: rank 1 of 2"},
        {{NAN, NAN, NAN, NAN}, {6, 9}, "too few valid pixels"},
    };
    const Projection projection = {(double[2]){0}, (double[4]){0}, (double[2]){0}};
    for (int i = 0; i < 10; i++) {
        Error error = {0};
        assert_false(fit_detector(i % 2 ? MODEL_MF : MODEL_ACE, (double[]){5, 7}, cases[i / 2].covariance,
                                  cases[i / 2].target, 2, &projection, &error));
        assert_contains(error.text, cases[i / 2].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pca_finds_known_eigenvectors),
        cmocka_unit_test(mnf_whitens_the_noise_and_sorts_the_signal),
        cmocka_unit_test(singular_noise_is_refused),
        cmocka_unit_test(detectors_follow_their_formulae),
        cmocka_unit_test(detectors_refuse_what_has_no_answer),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
