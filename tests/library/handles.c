#include "tests/support.h"

#include <fcntl.h>
#include <hsicov.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINES = 30, SAMPLES = 50, BANDS = 5, FILL = -9999 };

typedef struct {
    int16_t values[LINES][BANDS][SAMPLES];
} Scene;

static void make_scene(Scene *scene, uint64_t seed)
{
    for (int i = 0; i < LINES * BANDS * SAMPLES; i++)
        ((int16_t *)scene)[i] = (int16_t)random_between(&seed, -5000, 5000);
}

static void write_scene(const Scene *scene)
{
    write_file("cube.img", scene, sizeof *scene);
    write_text("cube.hdr", "ENVI\nsamples = 50\nlines = 30\nbands = 5\ndata type = 2\ninterleave = bil\n");
}

// Of the pixels from `line` on, in `samples` columns from `sample`. Its one division rounds correctly.
static double covariance(const Scene *scene, int i, int j, int line, int sample, int samples)
{
    int64_t n = 0, x = 0, y = 0, xy = 0;
    for (; line < LINES; line++)
        for (int s = sample; s < sample + samples; s++, n++) {
            x += scene->values[line][i][s];
            y += scene->values[line][j][s];
            xy += (int64_t)scene->values[line][i][s] * scene->values[line][j][s];
        }
    return (double)(n * xy - x * y) / (double)(n * (n - 1));
}

static bool has_matrix(hsicov *handle, int64_t group, const Scene *scene, int line, int sample, int samples)
{
    double matrix[BANDS][BANDS];
    bool right = hsicov_matrix(handle, group, *matrix, sizeof matrix / sizeof(double)) == HSICOV_OK;
    for (int i = 0; right && i < BANDS * BANDS; i++)
        right =
            matrix[i / BANDS][i % BANDS] == covariance(scene, i / BANDS, i % BANDS, line, sample, samples);
    return right;
}

static void lines_from_a_sensor_make_one_cube(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 1);
    for (int i = 0; i < 10 * SAMPLES; i++)
        scene.values[i / SAMPLES][2][i % SAMPLES] = FILL;
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_set(handle, "nodata", "-9999"), HSICOV_OK);
    for (int line = 0; line < LINES; line++) {
        assert_int_equal(hsicov_add(handle, scene.values[line], HSICOV_INT16, HSICOV_BIL, 1, SAMPLES, BANDS),
                         HSICOV_OK);
        // Band 3 is dead until line 11, which then costs the lines before it.
        double mean[BANDS];
        int64_t count = 0;
        assert_int_equal(hsicov_mean(handle, 0, mean, BANDS) | hsicov_count(handle, 0, &count), HSICOV_OK);
        assert_int_equal(isnan(mean[2]) != 0, line < 10);
        assert_int_equal(count, (line < 10 ? line + 1 : line - 9) * SAMPLES);
    }
    assert_true(has_matrix(handle, 0, &scene, 10, 0, SAMPLES));
    hsicov_free(handle);
}

static void shards_and_columns_merge(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 2);
    write_scene(&scene);
    hsicov *all = hsicov_new();
    for (int shard = 2; shard > 0; shard--) {
        hsicov *part = hsicov_new();
        assert_int_equal(hsicov_set(part, "shard", shard == 1 ? "1/2" : "2/2") |
                             hsicov_set(part, "columns", "20"),
                         HSICOV_OK);
        assert_int_equal(hsicov_scan(part, "cube.hdr"), HSICOV_OK);
        assert_int_equal(hsicov_merge(all, part), HSICOV_OK);
        assert_int_equal(hsicov_merge(all, part), HSICOV_ERROR_DATA);
        assert_contains(hsicov_message(all), "twice");
        assert_int_equal(hsicov_save(all, "cov.npy"), shard == 1 ? HSICOV_OK : HSICOV_ERROR_DATA);
        hsicov_free(part);
    }
    int64_t bands = 0, groups = 0, id = 0;
    assert_int_equal(hsicov_shape(all, &bands, &groups) | hsicov_group_id(all, 2, &id), HSICOV_OK);
    assert_true(bands == BANDS && groups == 3 && id == 41);
    assert_true(has_matrix(all, 1, &scene, 0, 20, 20) && has_matrix(all, 2, &scene, 0, 40, 10));
    assert_int_equal(hsicov_save(all, "cube.img"), HSICOV_ERROR_OPTIONS);
    hsicov_free(all);
}

static void a_missing_shard_is_refused_unless_partial(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 5);
    write_scene(&scene);
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_set(handle, "shard", "2/3"), HSICOV_OK);
    assert_int_equal(hsicov_scan(handle, "cube.hdr"), HSICOV_OK);
    assert_int_equal(hsicov_set(handle, "shard", "3/3"), HSICOV_OK);
    assert_int_equal(hsicov_scan(handle, "cube.hdr"), HSICOV_OK);
    assert_int_equal(hsicov_save(handle, "cov.npy"), HSICOV_ERROR_DATA);
    assert_contains(hsicov_message(handle), "lines 1-10 is missing");
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, HSICOV_BIL, LINES, SAMPLES, BANDS),
                     HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_set(handle, "partial", "true"), HSICOV_OK);
    assert_true(has_matrix(handle, 0, &scene, 10, 0, SAMPLES));
    assert_int_equal(hsicov_set(handle, "shard", "1/3"), HSICOV_OK);
    assert_int_equal(hsicov_scan(handle, "cube.hdr"), HSICOV_OK);
    assert_true(has_matrix(handle, 0, &scene, 0, 0, SAMPLES));
    hsicov_free(handle);
}

static void unlike_files_and_memory_do_not_spoil_the_handle(void **state)
{
    (void)state;
    Scene scene, dead;
    make_scene(&scene, 6);
    dead = scene;
    for (int i = 0; i < LINES * SAMPLES; i++)
        dead.values[i / SAMPLES][2][i % SAMPLES] = FILL;
    write_scene(&dead);
    hsicov *file = hsicov_new(), *memory = hsicov_new();
    assert_int_equal(hsicov_set(file, "nodata", "-9999") | hsicov_set(memory, "nodata", "-9999"), HSICOV_OK);
    assert_int_equal(hsicov_scan(file, "cube.hdr"), HSICOV_OK);
    assert_int_equal(hsicov_add(file, &scene, HSICOV_INT16, HSICOV_BIL, 1, SAMPLES, 4), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_add(file, &scene, HSICOV_INT16, HSICOV_BIL, 1, SAMPLES, BANDS),
                     HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_save(file, "file.hcs"), HSICOV_OK);
    assert_int_equal(hsicov_add(memory, &scene, HSICOV_INT16, HSICOV_BIL, LINES, SAMPLES, BANDS), HSICOV_OK);
    assert_int_equal(hsicov_scan(memory, "cube.hdr"), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_load(memory, "file.hcs"), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_merge(memory, file), HSICOV_ERROR_DATA);
    assert_true(has_matrix(memory, 0, &scene, 0, 0, SAMPLES));
    hsicov_free(file);
    hsicov_free(memory);
}

static void wrong_calls_change_nothing(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 3);
    double values[BANDS * BANDS];
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_mean(handle, 0, values, BANDS), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, HSICOV_BIL, LINES, SAMPLES, BANDS), HSICOV_OK);
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, HSICOV_BIL, 1, SAMPLES, 4), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_add(handle, &scene, 6, HSICOV_BIL, 1, 1, BANDS), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, 3, 1, 1, BANDS), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, HSICOV_BIL, -1, 1, BANDS),
                     HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_add(handle, NULL, HSICOV_INT16, HSICOV_BIL, 1, 1, BANDS), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_matrix(handle, 0, values, BANDS), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_mean(handle, 1, values, BANDS), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_merge(handle, handle), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_save(handle, "-"), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_set(handle, "dof", "0"), HSICOV_ERROR_OPTIONS);
    assert_contains(hsicov_message(handle), "ddof");
    assert_true(has_matrix(handle, 0, &scene, 0, 0, SAMPLES));
    assert_string_equal(hsicov_message(handle), "");
    hsicov_free(handle);
}

static void *scan_and_check(void *scene)
{
    bool right = true;
    for (int i = 0; right && i < 10; i++) {
        hsicov *handle = hsicov_new();
        right = hsicov_scan(handle, "cube.hdr") == HSICOV_OK && hsicov_save(handle, "cov.bin") == HSICOV_OK &&
                has_matrix(handle, 0, scene, 0, 0, SAMPLES);
        hsicov_free(handle);
    }
    return right ? scene : NULL;
}

static void handles_work_on_separate_threads(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 4);
    write_scene(&scene);
    pthread_t threads[6];
    for (int i = 0; i < 6; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, scan_and_check, &scene), 0);
    int right = 0;
    for (int i = 0; i < 6; i++) {
        void *result = NULL;
        right += pthread_join(threads[i], &result) == 0 && result;
    }
    assert_int_equal(right, 6);
}

static void a_refused_or_unset_option_has_no_effect(void **state)
{
    (void)state;
    static Scene scene;
    make_scene(&scene, 9);
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_set(handle, "method", "mf"), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_set(handle, "components", "2"), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_set(handle, "checkpoint", "saved.hcs"), HSICOV_ERROR_OPTIONS);
    static const char *const options[][2] = {{"mask", "missing.hdr"}, {"ddof", "0"}, {"columns", "7"}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        assert_int_equal(hsicov_set(handle, options[i][0], options[i][1]), HSICOV_OK);
        assert_int_equal(hsicov_set(handle, options[i][0], NULL), HSICOV_OK);
    }
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, HSICOV_BIL, LINES, SAMPLES, BANDS), HSICOV_OK);
    assert_true(has_matrix(handle, 0, &scene, 0, 0, SAMPLES));
    hsicov_free(handle);
}

static void an_inverse_of_rounding_is_refused(void **state)
{
    (void)state;
    float pixels[100][2];
    for (int i = 0; i < 100; i++) {
        pixels[i][0] = (float)(0.3 + i * 1e-5);
        pixels[i][1] = (float)(0.7 - i * 1e-5);
    }
    double inverse[4];
    hsicov *handle = hsicov_new();

    assert_int_equal(hsicov_add(handle, pixels, HSICOV_FLOAT32, HSICOV_BIP, 1, 100, 2), HSICOV_OK);
    assert_int_equal(hsicov_matrix(handle, 0, inverse, 4), HSICOV_OK);
    assert_int_equal(hsicov_set(handle, "matrix", "inverse"), HSICOV_OK);
    assert_int_equal(hsicov_matrix(handle, 0, inverse, 4), HSICOV_ERROR_DATA);
    assert_contains(hsicov_message(handle), "to within the rounding of float32");
    hsicov_free(handle);
}

static void every_function_takes_a_null_handle(void **state)
{
    (void)state;
    hsicov *other = hsicov_new();
    int64_t number = 0;
    double value = 0;
    const int statuses[] = {
        hsicov_set(NULL, "ddof", "0"),     hsicov_scan(NULL, "cube.hdr"),
        hsicov_load(NULL, "sums.hcs"),     hsicov_merge(NULL, other),
        hsicov_merge(other, NULL),         hsicov_add(NULL, &value, HSICOV_FLOAT64, HSICOV_BIP, 1, 1, 1),
        hsicov_save(NULL, "out.npy"),      hsicov_shape(NULL, &number, &number),
        hsicov_group_id(NULL, 0, &number), hsicov_count(NULL, 0, &number),
        hsicov_mean(NULL, 0, &value, 1),   hsicov_matrix(NULL, 0, &value, 1)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        assert_int_equal(statuses[i], HSICOV_ERROR_OPTIONS);
    hsicov_on_progress(NULL, NULL, NULL);
    hsicov_on_message(NULL, NULL, NULL);
    hsicov_free(NULL);
    assert_string_equal(hsicov_message(NULL), "the handle is NULL");
    hsicov_free(other);
}

static int note_standard_input(void *user, double fraction)
{
    (void)fraction;
    *(bool *)user |= fcntl(STDIN_FILENO, F_GETFD) >= 0;
    return 0;
}

static void an_output_never_takes_the_place_of_a_closed_stream(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 9);
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_add(handle, &scene, HSICOV_INT16, HSICOV_BIL, LINES, SAMPLES, BANDS), HSICOV_OK);
    bool taken = false;
    hsicov_on_progress(handle, note_standard_input, &taken);
    close(STDIN_FILENO);
    assert_int_equal(hsicov_save(handle, "out.bin"), HSICOV_OK);
    assert_int_equal(open("/dev/null", O_RDONLY), STDIN_FILENO);
    assert_false(taken);
    hsicov_free(handle);
}

static void scan_window(hsicov *handle, int line, int sample, int expected)
{
    char lines[32], samples[32];
    snprintf(lines, sizeof lines, "%d-%d", line + 1, line + 10);
    snprintf(samples, sizeof samples, "%d-%d", sample + 1, sample + 10);
    assert_int_equal(hsicov_set(handle, "lines", lines) | hsicov_set(handle, "samples", samples), HSICOV_OK);
    assert_int_equal(hsicov_scan(handle, "cube.hdr"), expected);
}

static void scans_bring_their_groups_in_any_order(void **state)
{
    (void)state;
    Scene scene;
    make_scene(&scene, 10);
    write_scene(&scene);
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_set(handle, "columns", "5"), HSICOV_OK);
    for (int i = 0; i < 15; i++) {
        const int window = (7 * i + 3) % 15;
        scan_window(handle, window / 5 * 10, window % 5 * 10, HSICOV_OK);
        scan_window(handle, 0, 30, HSICOV_ERROR_DATA); // the first window again
    }
    for (int group = 0; group < SAMPLES / 5; group++)
        assert_true(has_matrix(handle, group, &scene, 0, 5 * group, 5));
    hsicov_free(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_from_a_sensor_make_one_cube),
        cmocka_unit_test_setup_teardown(shards_and_columns_merge, enter_scratch, leave_scratch),
        cmocka_unit_test_setup_teardown(a_missing_shard_is_refused_unless_partial, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(unlike_files_and_memory_do_not_spoil_the_handle, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test(an_inverse_of_rounding_is_refused),
        cmocka_unit_test(wrong_calls_change_nothing),
        cmocka_unit_test(every_function_takes_a_null_handle),
        cmocka_unit_test_setup_teardown(an_output_never_takes_the_place_of_a_closed_stream, enter_scratch,
                                        leave_scratch),
        cmocka_unit_test_setup_teardown(scans_bring_their_groups_in_any_order, enter_scratch, leave_scratch),
        cmocka_unit_test(a_refused_or_unset_option_has_no_effect),
        cmocka_unit_test_setup_teardown(handles_work_on_separate_threads, enter_scratch, leave_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
