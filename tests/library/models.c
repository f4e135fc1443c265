// The library's calls for models and plumes.
#include "base/numbers.h"
#include "tests/support.h"

#include <hsicov.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 60, SAMPLES = 21, BANDS = 4, PIXELS = LINES * SAMPLES };

static float pixels[PIXELS][BANDS], results[PIXELS * BANDS];
static const double wavelengths[BANDS] = {2150, 2250, 2350, 2450},
                    absorption[BANDS] = {-0.1, -0.9, -0.2, -0.6};

static hsicov_cube make_cube(void)
{
    uint64_t seed = 1;
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int band = 0; band < BANDS; band++)
            pixels[pixel][band] = (float)(40000 >> band) + (float)random_between(&seed, -9, 9);
    return (hsicov_cube){
        .lines = LINES,
        .samples = SAMPLES,
        .bands = BANDS,
        .pixels = {pixels, HSICOV_FLOAT32, 0, {SAMPLES * sizeof *pixels, sizeof *pixels, sizeof(float)}},
        .wavelengths = wavelengths};
}

static float *give_room(void *user, int64_t lines, int64_t samples, int64_t bands, const char *const *names)
{
    (void)names;
    assert_true(lines * samples == PIXELS && bands <= BANDS);
    return user;
}

static hsicov *sums_of(const hsicov_cube *cube, const char *noise)
{
    hsicov *sums = hsicov_new();
    hsicov_set(sums, "noise", noise);
    assert_int_equal(hsicov_add_cube(sums, cube), HSICOV_OK);
    return sums;
}

static void expect_components_to_rebuild(enum hsicov_task task)
{
    const hsicov_cube cube = make_cube();
    const hsicov_training training = {.sums = sums_of(&cube, NULL),
                                      .noise = task == HSICOV_MNF ? sums_of(&cube, "right") : NULL};
    hsicov *handle = hsicov_new_for(task);
    hsicov_model *model = NULL;
    assert_int_equal(hsicov_fit(handle, &training, &model), HSICOV_OK);
    hsicov_free(training.sums);
    hsicov_free(training.noise);
    hsicov_components components;
    assert_int_equal(hsicov_get_components(handle, model, &components), HSICOV_OK);
    assert_true(components.count == BANDS && components.eigenvalues[0] > components.eigenvalues[BANDS - 1]);

    assert_int_equal(hsicov_apply(handle, model, &cube, give_room, NULL), HSICOV_ERROR_MEMORY);
    assert_int_equal(hsicov_apply(handle, model, &cube, give_room, results), HSICOV_OK);
    double scores[BANDS], rebuilt[BANDS];
    for (int i = 0; i < BANDS; i++)
        scores[i] = results[(PIXELS - 1) * BANDS + i];
    assert_int_equal(hsicov_rebuild(handle, model, scores, 1, rebuilt), HSICOV_OK);
    for (int band = 0; band < BANDS; band++)
        assert_true(fabs(rebuilt[band] - pixels[PIXELS - 1][band]) < 1e-3);

    assert_int_equal(hsicov_set(handle, "denoise", "true"), HSICOV_OK);
    assert_int_equal(hsicov_apply(handle, model, &cube, give_room, results), HSICOV_OK);
    for (int i = 0; i < PIXELS * BANDS; i++)
        assert_true(fabsf(results[i] - pixels[i / BANDS][i % BANDS]) < 0.01F);
    hsicov_model_free(model);
    hsicov_free(handle);
}

static void all_the_components_rebuild_the_cube(void **state)
{
    (void)state;
    expect_components_to_rebuild(HSICOV_PCA);
    expect_components_to_rebuild(HSICOV_MNF);
}

static void a_matched_filter_is_1_at_its_target(void **state)
{
    (void)state;
    hsicov_cube cube = make_cube();
    const double target[BANDS] = {pixels[50][0], pixels[50][1], pixels[50][2], pixels[50][3]};
    hsicov_training training = {.sums = sums_of(&cube, NULL), .target = target, .target_size = BANDS - 1};
    hsicov *handle = hsicov_new_for(HSICOV_DETECT);
    hsicov_model *model = NULL;
    assert_int_equal(hsicov_set(handle, "stats", "sums.hcs"), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_set(handle, "method", "mf"), HSICOV_OK);
    assert_int_equal(hsicov_fit(handle, &training, &model), HSICOV_ERROR_OPTIONS);
    assert_null(model);
    training.target_size = BANDS;
    assert_int_equal(hsicov_fit(handle, &training, &model), HSICOV_OK);
    assert_int_equal(hsicov_get_components(handle, model, &(hsicov_components){0}), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_apply(handle, model, &cube, give_room, results), HSICOV_OK);
    assert_true(fabsf(results[50] - 1) < 1e-5F);

    cube.mask = (hsicov_array){.values = "", .type = HSICOV_UINT8};
    assert_int_equal(hsicov_apply(handle, model, &cube, give_room, results), HSICOV_OK);
    assert_true(isnan(results[50]));
    cube.bands = BANDS - 1;
    assert_int_equal(hsicov_apply(handle, model, &cube, give_room, results), HSICOV_ERROR_DATA);
    hsicov_model_free(model);
    hsicov_free(training.sums);
    hsicov_free(handle);
}

static void a_plume_is_found(void **state)
{
    (void)state;
    const hsicov_cube cube = make_cube();
    for (int band = 0; band < BANDS; band++)
        pixels[500][band] *= (float)exp(absorption[band] * 2000 / 1e5);
    write_text("gas.txt", "2150 -0.1\n2250 -0.9\n2350 -0.2\n2450 -0.6\n");
    hsicov *handle = hsicov_new_for(HSICOV_PLUME);
    hsicov_set(handle, "absorption", "gas.txt");
    hsicov_set(handle, "filter", "classic");
    assert_int_equal(hsicov_plume(handle, &cube, give_room, results), HSICOV_OK);
    assert_true(fabsf(results[500] - 2000) < 200);
    hsicov_free(handle);
}

static void what_is_missing_is_refused(void **state)
{
    (void)state;
    const hsicov_cube cube = make_cube();
    hsicov *sums = sums_of(&cube, NULL), *mnf = hsicov_new_for(HSICOV_MNF);
    hsicov_model *model = NULL;
    const int statuses[] = {hsicov_fit(NULL, &(hsicov_training){.sums = sums}, &model),
                            hsicov_fit(sums, &(hsicov_training){.sums = sums}, &model),
                            hsicov_fit(mnf, &(hsicov_training){.sums = sums}, &model),
                            hsicov_fit(mnf, &(hsicov_training){0}, &model),
                            hsicov_get_components(mnf, NULL, &(hsicov_components){0}),
                            hsicov_rebuild(NULL, NULL, NULL, 1, NULL),
                            hsicov_apply(mnf, NULL, &cube, give_room, results),
                            hsicov_plume(NULL, &cube, give_room, results),
                            hsicov_plume(mnf, &cube, give_room, results)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_int_equal(statuses[i], HSICOV_ERROR_OPTIONS);
    assert_null(hsicov_new_for((enum hsicov_task)0));
    hsicov_model_free(NULL);
    hsicov_free(sums);
    hsicov_free(mnf);
}

static void a_classifier_labels_the_pixels_that_it_was_not_shown(void **state)
{
    (void)state;
    static uint8_t labels[PIXELS];
    hsicov_cube cube = make_cube();
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        pixels[pixel][2] += (float)(pixel % 2 * 100);
        labels[pixel] = pixel < 100 ? (uint8_t)(3 + pixel % 2) : 0;
    }
    hsicov *handle = hsicov_new_for(HSICOV_CLASSIFY);
    const hsicov_training training = {.cube = &cube};
    assert_int_equal(hsicov_map(handle, &training, give_room, results), HSICOV_ERROR_OPTIONS);
    cube.labels = (hsicov_array){labels, HSICOV_UINT8, 0, {SAMPLES, 1, 1}};
    cube.ids = (const int64_t[]){3, 4};
    cube.id_count = 2;
    assert_int_equal(hsicov_map(handle, &training, give_room, results), HSICOV_OK);
    for (int pixel = 0; pixel < PIXELS; pixel++)
        assert_true(results[pixel] == (float)(3 + pixel % 2));
    hsicov_free(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_the_components_rebuild_the_cube),
        cmocka_unit_test(a_matched_filter_is_1_at_its_target),
        cmocka_unit_test(a_classifier_labels_the_pixels_that_it_was_not_shown),
        cmocka_unit_test_setup_teardown(a_plume_is_found, enter_scratch, leave_scratch),
        cmocka_unit_test(what_is_missing_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
