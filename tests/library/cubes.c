// The library's calls for arrays with strides, masks and labels, and for sums as bytes.
#include "base/numbers.h"
#include "tests/support.h"

#include <hsicov.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 12, SAMPLES = 20, BANDS = 4, PIXELS = LINES * SAMPLES };

typedef struct {
    int16_t values[PIXELS][BANDS];
    uint8_t used[PIXELS];
} Scene;

static Scene make_scene(uint64_t seed)
{
    Scene scene;
    for (int i = 0; i < PIXELS * BANDS; i++)
        scene.values[i / BANDS][i % BANDS] = (int16_t)random_between(&seed, -5000, 5000);
    memset(scene.used, 1, sizeof scene.used);
    return scene;
}

static hsicov_cube cube_of(const Scene *scene)
{
    const int64_t size = sizeof(int16_t);
    return (hsicov_cube){
        .lines = LINES,
        .samples = SAMPLES,
        .bands = BANDS,
        .pixels = {scene->values, HSICOV_INT16, 0, {size * BANDS * SAMPLES, size * BANDS, size}}};
}

static hsicov_array plane_of(const void *bytes)
{
    return (hsicov_array){bytes, HSICOV_UINT8, 0, {SAMPLES, 1, 0}};
}

// Of the used pixels. Its one division rounds correctly.
static double covariance(const Scene *scene, int i, int j)
{
    int64_t n = 0, x = 0, y = 0, xy = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        if (!scene->used[pixel])
            continue;
        n++;
        x += scene->values[pixel][i];
        y += scene->values[pixel][j];
        xy += (int64_t)scene->values[pixel][i] * scene->values[pixel][j];
    }
    return (double)(n * xy - x * y) / (double)(n * (n - 1));
}

static void expect_matrix(hsicov *handle, int64_t group, const Scene *scene)
{
    double matrix[BANDS * BANDS];
    assert_int_equal(hsicov_matrix(handle, group, matrix, COUNT_OF(matrix)), HSICOV_OK);
    for (int i = 0; i < BANDS * BANDS; i++)
        assert_true(matrix[i] == covariance(scene, i / BANDS, i % BANDS));
}

static hsicov *handle_with(const hsicov_cube *cube)
{
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_add_cube(handle, cube), HSICOV_OK);
    return handle;
}

// Each order of the axes, with gaps, unaligned, with the lines backwards, and in the other byte order.
static void any_layout_gives_the_same_bits(void **state)
{
    (void)state;
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int64_t sizes[] = {LINES, SAMPLES, BANDS};
    const Scene scene = make_scene(1);
    for (size_t trial = 0; trial < 2 * COUNT_OF(orders); trial++) {
        hsicov_cube cube = cube_of(&scene);
        int64_t *strides = cube.pixels.strides, size = 2 + (int64_t)trial % 2;
        for (int i = 0; i < 3; i++) {
            strides[orders[trial / 2][i]] = size;
            size *= sizes[orders[trial / 2][i]];
        }
        char *memory = malloc((size_t)size + 1), *first = memory + 1 + (LINES - 1) * strides[0];
        strides[0] = -strides[0];
        for (int i = 0; i < PIXELS * BANDS; i++) {
            const int pixel = i / BANDS, band = i % BANDS;
            const uint16_t swapped = __builtin_bswap16((uint16_t)scene.values[pixel][band]);
            memcpy(first + pixel / SAMPLES * strides[0] + pixel % SAMPLES * strides[1] + band * strides[2],
                   &swapped, sizeof swapped);
        }
        cube.pixels.values = first;
        cube.pixels.swapped = 1;
        hsicov *handle = handle_with(&cube);
        expect_matrix(handle, 0, &scene);
        hsicov_free(handle);
        free(memory);
    }
}

static void masks_and_labels_choose_pixels(void **state)
{
    (void)state;
    Scene scene = make_scene(2);
    uint8_t mask[PIXELS], labels[PIXELS], masked[PIXELS][BANDS] = {0};
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        mask[pixel] = pixel % 5 != 0;
        labels[pixel] = (uint8_t)(pixel % 3);
        masked[pixel][pixel % BANDS] = pixel % 7 == 0;
    }
    hsicov_cube cube = cube_of(&scene);
    cube.masked = (hsicov_array){masked, HSICOV_UINT8, 0, {(int64_t)SAMPLES * BANDS, BANDS, 1}};
    cube.mask = plane_of(mask);
    cube.labels = plane_of(labels);
    cube.ids = (const int64_t[]){0, 2};
    cube.id_count = 2;
    hsicov *handle = hsicov_new();
    hsicov_set(handle, "nodata", "-9999");
    assert_int_equal(hsicov_add_cube(handle, &cube), HSICOV_OK);
    enum hsicov_grouping grouping = HSICOV_UNGROUPED;
    hsicov_grouped_by(handle, &grouping);
    assert_int_equal(grouping, HSICOV_BY_LABELS);
    for (int64_t group = 0; group < 2; group++) {
        for (int pixel = 0; pixel < PIXELS; pixel++)
            scene.used[pixel] = pixel % 5 && pixel % 7 && pixel % 3 == 2 * group;
        expect_matrix(handle, group, &scene);
        hsicov *alone = hsicov_new();
        assert_int_equal(hsicov_take_group(alone, handle, 2), HSICOV_ERROR_OPTIONS);
        assert_int_equal(hsicov_take_group(alone, handle, group), HSICOV_OK);
        expect_matrix(alone, 0, &scene);
        hsicov_free(alone);
    }
    cube.ids = (const int64_t[]){2, 0};
    assert_int_equal(hsicov_add_cube(handle, &cube), HSICOV_ERROR_OPTIONS);
    hsicov_free(handle);
}

static void note_warning(void *user, int level, const char *text)
{
    *(bool *)user |= level == HSICOV_WARNING && strstr(text, "dead band 3");
}

static void a_band_of_masked_floats_is_dead(void **state)
{
    (void)state;
    const float values[][3] = {{1, 0, 7}, {2, 0, 8}, {6, 0, 9}};
    const uint8_t masked[] = {0, 0, 1};
    const hsicov_cube cube = {.lines = 1,
                              .samples = 3,
                              .bands = 3,
                              .pixels = {values, HSICOV_FLOAT32, 0, {0, sizeof *values, sizeof(float)}},
                              .masked = {masked, HSICOV_UINT8, 0, {0, 0, 1}},
                              .wavelengths = (const double[]){400, 500, 600}};
    hsicov *handle = hsicov_new();
    hsicov_set(handle, "bands", "1,3");
    assert_int_equal(hsicov_add_cube(handle, &cube), HSICOV_OK);
    double mean[2], wavelengths[2];
    int64_t numbers[2];
    assert_int_equal(hsicov_mean(handle, 0, mean, 2), HSICOV_OK);
    assert_true(mean[0] == 3 && isnan(mean[1]));
    assert_int_equal(hsicov_bands(handle, numbers, wavelengths, 1), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_bands(handle, numbers, wavelengths, 2), HSICOV_OK);
    assert_true(numbers[1] == 2 && wavelengths[1] == 600);
    bool warned = false;
    hsicov_on_message(handle, note_warning, &warned);
    assert_int_equal(hsicov_review(handle), HSICOV_OK);
    assert_true(warned);
    hsicov_free(handle);
}

// The second half has no valid value in one band, which hsicov_merge would refuse.
static void parts_of_one_cube_join_through_bytes(void **state)
{
    (void)state;
    Scene scene = make_scene(3);
    for (int pixel = PIXELS / 2; pixel < PIXELS; pixel++) {
        scene.values[pixel][1] = -9999;
        scene.used[pixel] = 0;
    }
    hsicov_cube half = cube_of(&scene);
    half.lines = LINES / 2;
    hsicov *upper = handle_with(&half), *lower = hsicov_new(), *whole = hsicov_new();
    half.pixels.values = scene.values[PIXELS / 2];
    hsicov_set(lower, "nodata", "-9999");
    assert_int_equal(hsicov_add_cube(lower, &half), HSICOV_OK);
    size_t size = 0;
    assert_int_equal(hsicov_to_bytes(lower, NULL, 0, &size), HSICOV_OK);
    char *bytes = malloc(size);
    assert_int_equal(hsicov_to_bytes(lower, bytes, size - 1, &size), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_to_bytes(lower, bytes, size, &size), HSICOV_OK);
    for (size_t length = 0; length < size; length += 37)
        assert_int_equal(hsicov_from_bytes(whole, bytes, length), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_from_bytes(whole, bytes, size), HSICOV_OK);
    assert_int_equal(hsicov_merge(upper, whole), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_last_reason(upper), HSICOV_REASON_PIXELS);
    assert_int_equal(hsicov_extend(whole, upper), HSICOV_OK);
    expect_matrix(whole, 0, &scene);
    free(bytes);
    hsicov_free(upper);
    hsicov_free(lower);
    hsicov_free(whole);
}

static void a_file_takes_a_mask_from_memory(void **state)
{
    (void)state;
    Scene scene = make_scene(4);
    memset(scene.used, 0, PIXELS / 3);
    hsicov *handle = hsicov_new();
    hsicov_cube cube = {
        .path = "cube.hdr", .lines = LINES - 1, .samples = SAMPLES, .mask = plane_of(scene.used)};
    assert_int_equal(hsicov_add_cube(handle, &cube), HSICOV_ERROR_DATA);
    assert_int_equal(hsicov_last_reason(handle), HSICOV_REASON_FILE);
    write_file("cube.img", scene.values, sizeof scene.values);
    write_text("cube.hdr", "ENVI\nsamples = 20\nlines = 12\nbands = 4\ndata type = 2\ninterleave = bip\n");
    assert_int_equal(hsicov_add_cube(handle, &cube), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_last_reason(handle), HSICOV_REASON_NONE);
    cube.lines = LINES;
    assert_int_equal(hsicov_add_cube(handle, &cube), HSICOV_OK);
    expect_matrix(handle, 0, &scene);
    hsicov_free(handle);
}

static void null_is_refused(void **state)
{
    (void)state;
    hsicov *handle = hsicov_new();
    const int statuses[] = {hsicov_add_cube(NULL, &(hsicov_cube){0}),
                            hsicov_add_cube(handle, NULL),
                            hsicov_add_cube(handle, &(hsicov_cube){0}),
                            hsicov_extend(NULL, handle),
                            hsicov_extend(handle, NULL),
                            hsicov_to_bytes(NULL, NULL, 0, &(size_t){0}),
                            hsicov_from_bytes(NULL, "", 1),
                            hsicov_bands(NULL, &(int64_t){0}, &(double){0}, 1),
                            hsicov_grouped_by(handle, NULL),
                            hsicov_take_group(handle, NULL, 0),
                            hsicov_review(NULL)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_int_equal(statuses[i], HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_last_reason(NULL), HSICOV_REASON_NONE);
    hsicov_free(handle);
}

static void attributes_describe_pixels_from_memory(void **state)
{
    (void)state;
    const int8_t values[] = {1, -2, 3, 7, -1};
    const hsicov_attribute attributes[] = {
        {"_Unsigned", .text = "true"},
        {"_FillValue", .numbers = &(int8_t){-1}, .type = HSICOV_INT8, .count = 1},
        {"valid_min", .text = "2"},
    };
    hsicov *handle = hsicov_new();
    assert_int_equal(hsicov_set_attributes(handle, NULL, attributes, 3), HSICOV_OK);
    assert_int_equal(hsicov_set_attributes(handle, NULL, &(hsicov_attribute){0}, 1), HSICOV_ERROR_OPTIONS);
    assert_int_equal(hsicov_add(handle, values, HSICOV_INT8, HSICOV_BIP, 1, 5, 1), HSICOV_OK);
    double mean = 0;
    assert_int_equal(hsicov_mean(handle, 0, &mean, 1), HSICOV_OK);
    assert_true(mean == (254 + 3 + 7) / 3.0);
    hsicov_validity validity;
    assert_int_equal(hsicov_get_validity(handle, HSICOV_INT8, &validity), HSICOV_OK);
    assert_true(validity.other_sign && validity.fill[0] == 255 && validity.min == 2);
    hsicov_free(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_describe_pixels_from_memory),
        cmocka_unit_test(any_layout_gives_the_same_bits),
        cmocka_unit_test(masks_and_labels_choose_pixels),
        cmocka_unit_test(a_band_of_masked_floats_is_dead),
        cmocka_unit_test(parts_of_one_cube_join_through_bytes),
        cmocka_unit_test_setup_teardown(a_file_takes_a_mask_from_memory, enter_scratch, leave_scratch),
        cmocka_unit_test(null_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
