// Whole runs through the library, on a fake card that is slow, small, busy or broken.
#include "engine/pass/forecast.h"
#include "gpu/gpu.h"
#include "tests/gpu/fake_device.h"
#include "tests/support.h"

#include <hsicov.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 40, SAMPLES = 256, BANDS = 6, PIXELS = LINES * SAMPLES };

static int16_t cube[PIXELS][BANDS];
static double expected[BANDS * BANDS];
static double link_rates[2]; // that the forecast was given, before and after CUDA started
static char said[1 << 16];

// The linker puts these in the place of the real ones.
const DeviceCalls *__wrap_gpu_load(Error *error)
{
    (void)error;
    return &fake_calls;
}

// So that `auto` has the GPU from the start, however small the cube.
bool __wrap_forecast_favours_gpu(const DeviceEstimate *estimate)
{
    link_rates[estimate->gpu != GPU_OFF] = estimate->link_rate;
    return true;
}

// The first fake card has a slower link than some other card.
double __wrap_pci_link_rate(const char *pattern)
{
    return strstr(pattern, "/0000:a0:00.") ? 4e9 : 16e9;
}

// Numerator and denominator are under 2^53, so one division rounds correctly.
static int make_cube(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int p = 0; p < PIXELS; p++)
        for (int band = 0; band < BANDS; band++)
            cube[p][band] = (int16_t)random_between(&seed, -5000, 5000);
    for (int i = 0; i < BANDS * BANDS; i++) {
        int64_t x = 0, y = 0, xy = 0;
        for (int p = 0; p < PIXELS; p++) {
            x += cube[p][i / BANDS];
            y += cube[p][i % BANDS];
            xy += (int64_t)cube[p][i / BANDS] * cube[p][i % BANDS];
        }
        expected[i] = (double)(PIXELS * xy - x * y) / (PIXELS * (PIXELS - 1.0));
    }
    return 0;
}

static int reset(void **state)
{
    (void)state;
    fake_reset();
    return 0;
}

static void note(void *user, int level, const char *text)
{
    (void)user;
    if (level <= HSICOV_NOTICE)
        snprintf(said + strlen(said), sizeof said - strlen(said), "%s\n", text);
}

static hsicov *handle_with(const char *const *options)
{
    hsicov *handle = hsicov_new();
    said[0] = '\0';
    hsicov_on_message(handle, note, NULL);
    assert_int_equal(hsicov_set(handle, "threads", "20"), HSICOV_OK);
    for (; *options; options += 2)
        assert_int_equal(hsicov_set(handle, options[0], options[1]), HSICOV_OK);
    return handle;
}

// Whatever the status, the matrix is right or absent, and the card is left empty.
static int run(const char *const *options)
{
    hsicov *handle = handle_with(options);
    const int status = hsicov_add(handle, cube, HSICOV_INT16, HSICOV_BIP, LINES, SAMPLES, BANDS);
    note(NULL, HSICOV_WARNING, hsicov_message(handle));
    double matrix[BANDS * BANDS];
    assert_int_equal(hsicov_matrix(handle, 0, matrix, COUNT_OF(matrix)),
                     status ? HSICOV_ERROR_DATA : HSICOV_OK);
    if (!status)
        assert_memory_equal(matrix, expected, sizeof matrix);
    hsicov_free(handle);
    assert_int_equal(fake_record.open_devices, 0);
    assert_int_equal(fake_record.device_bytes, 0);
    assert_int_equal(fake_record.pinned_bytes, 0);
    return status;
}
#define RUN(...) run((const char *const[]){__VA_ARGS__, NULL})

static void fail_each_call(const char *device, int64_t *failures, int64_t *fallbacks)
{
    fake_reset();
    assert_int_equal(RUN("device", device), HSICOV_OK);
    assert_true(fake_record.launches > 0);
    for (int64_t call = 1, calls = fake_record.calls; call <= calls; call++) {
        fake_reset();
        fake_settings.failing_call = call;
        const int status = RUN("device", device);
        *failures += status != HSICOV_OK;
        *fallbacks += strstr(said, "the CPU") != NULL;
        if (status) {
            assert_int_equal(status, HSICOV_ERROR_GPU);
            assert_contains(said, "an injected fault");
        }
    }
}

static void any_failing_call_ends_a_named_gpu_cleanly(void **state)
{
    (void)state;
    int64_t failures = 0, fallbacks = 0;
    fail_each_call("gpu", &failures, &fallbacks);
    fail_each_call("gpu:0,0", &failures, &fallbacks);
    assert_true(failures > 100);
    assert_int_equal(fallbacks, 0);
}

static void any_failing_call_sends_auto_to_the_cpu(void **state)
{
    (void)state;
    int64_t failures = 0, fallbacks = 0;
    fail_each_call("auto", &failures, &fallbacks);
    assert_int_equal(failures, 0);
    assert_true(fallbacks > 50);
}

static void a_late_error_names_stage_lines_and_cause(void **state)
{
    (void)state;
    assert_int_equal(RUN("device", "gpu"), HSICOV_OK);
    // Shortly before the end of a second run.
    fake_settings.failing_call = 2 * fake_record.calls - 3;
    assert_int_equal(RUN("device", "gpu"), HSICOV_ERROR_GPU);
    assert_contains(said, "gpu:0 failed at or before ");
    assert_contains(said, "-40 in flight: an injected fault; the card or its driver");

    fake_reset();
    fake_settings.watchdog_ms = 1e-9;
    assert_int_equal(RUN("device", "gpu"), HSICOV_ERROR_GPU);
    assert_contains(said, "the launch timed out and was terminated; the display watchdog");
}

// A card 100 times slower than an H100, with pixels enough for launches far over the limit.
static void launches_stay_short_on_a_slow_card(void **state)
{
    (void)state;
    enum { WIDE = 200, MANY = 24000 };
    float *pixels = malloc(sizeof *pixels * WIDE * MANY);
    uint64_t seed = 2;
    for (int i = 0; i < WIDE * MANY; i++)
        pixels[i] = (float)random_between(&seed, 0, 999);
    fake_settings.products_per_ms /= 100;
    fake_settings.watchdog_ms = 0.2;
    for (int paced = 1; paced >= 0; paced--) {
        hsicov *handle =
            handle_with((const char *const[]){"device", "gpu", "max-launch-ms", paced ? "0.2" : "50", NULL});
        assert_int_equal(
            hsicov_add(handle, pixels, HSICOV_FLOAT32, HSICOV_BIP, 24, MANY / 24 / (paced ? 4 : 1), WIDE),
            paced ? HSICOV_OK : HSICOV_ERROR_GPU);
        hsicov_free(handle);
    }
    free(pixels);
    assert_int_equal(RUN("device", "gpu", "max-launch-ms", "0.01"), HSICOV_OK);
}

static void a_small_card_gets_a_small_plan(void **state)
{
    (void)state;
    fake_settings.device_bytes = fake_settings.reported_bytes = 120 * MIB;
    assert_int_equal(RUN("device", "gpu", "gpu-memory", "4G"), HSICOV_OK);
    assert_string_equal(said, "\n");

    fake_settings.device_bytes = fake_settings.reported_bytes = 60 * MIB;
    assert_int_equal(RUN("device", "gpu"), HSICOV_ERROR_GPU);
    assert_contains(said, "the minimum is 82M");
    assert_int_equal(RUN("device", "auto"), HSICOV_OK);
    assert_contains(said, "the minimum is 82M; using the CPU");

    fake_reset();
    assert_int_equal(RUN("device", "gpu", "gpu-memory", "81M"), HSICOV_ERROR_OPTIONS);
    assert_contains(said, "the minimum is 82M");
    assert_int_equal(RUN("device", "gpu", "gpu-memory", "82M"), HSICOV_OK);
    assert_true(fake_record.peak_device_bytes <= 82 * MIB);
}

static void refused_memory_shrinks_the_plan(void **state)
{
    (void)state;
    fake_settings.device_bytes = 68 * MIB + 100 * KIB;
    assert_int_equal(RUN("device", "gpu"), HSICOV_OK);
    assert_contains(said, "could not allocate device memory (out of memory); trying again with less");

    fake_settings.device_bytes = MIB;
    assert_int_equal(RUN("device", "gpu"), HSICOV_ERROR_GPU);
    assert_contains(said, "the minimum is");
}

static void refused_pinning_uses_plain_memory(void **state)
{
    (void)state;
    fake_settings.pinned_bytes = 0;
    assert_int_equal(RUN("device", "gpu"), HSICOV_OK);
    assert_string_equal(said,
                        "gpu:0 could not pin host memory (out of memory), so copies to it are slower\n\n");
    assert_true(fake_record.launches > 0);
}

static void a_card_without_int8_takes_the_fp64_route(void **state)
{
    (void)state;
    fake_settings.refuses_int8 = true;
    const char *const devices[] = {"gpu", "gpu:0,0", "auto"};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        assert_int_equal(RUN("device", devices[i]), HSICOV_OK);
        assert_contains(said, "refuses int8 (CUBLAS_STATUS_NOT_SUPPORTED), so it takes the FP64 route");
        assert_null(strstr(said, "the CPU"));
    }
    // A card that is known to have none is not asked.
    fake_settings.architecture = 60;
    assert_int_equal(RUN("device", "gpu"), HSICOV_OK);
    assert_string_equal(said, "\n");
}

static void a_busy_card_is_not_called_faulted(void **state)
{
    (void)state;
    fake_settings.busy = true;
    assert_int_equal(RUN("device", "gpu"), HSICOV_ERROR_GPU);
    assert_contains(said, "another process holds it");
    assert_int_equal(RUN("device", "auto"), HSICOV_OK);
    assert_contains(said, "using the CPU");
    assert_null(strstr(said, "fault"));
}

static void auto_is_told_the_bus(void **state)
{
    (void)state;
    link_rates[0] = link_rates[1] = 0;
    assert_int_equal(RUN("device", "auto"), HSICOV_OK);
    assert_true(link_rates[0] == 16e9 && link_rates[1] == 4e9);
}

static void cards_share_the_blocks(void **state)
{
    (void)state;
    fake_settings.cards = 3;
    assert_int_equal(RUN("device", "gpu:all"), HSICOV_OK);
    assert_true(fake_record.peak_device_bytes > 3 * (68 * MIB));
    assert_int_equal(RUN("device", "gpu:2,0", "gpu-route", "fp64"), HSICOV_OK);
    assert_int_equal(RUN("device", "gpu:3"), HSICOV_ERROR_GPU);
    assert_contains(said, "there is no gpu:3");

    fake_settings.cards = 0;
    assert_int_equal(RUN("device", "gpu"), HSICOV_ERROR_GPU);
    assert_contains(said, "no NVIDIA card");
    assert_int_equal(RUN("device", "auto"), HSICOV_OK);
    assert_string_equal(said, "\n");
}

// Whether a run on three values of this type is told of --precision single.
static bool is_told_of_single(int type, const char *route)
{
    static const float floats[] = {1, 2, 4};
    static const double doubles[] = {1, 2, 4};
    const void *values = type == HSICOV_FLOAT32 ? (const void *)floats : doubles;
    hsicov *handle = handle_with((const char *const[]){"device", "gpu", "gpu-route", route, NULL});
    assert_int_equal(hsicov_add(handle, values, type, HSICOV_BIP, 1, 3, 1), HSICOV_OK);
    double variance;
    assert_int_equal(hsicov_matrix(handle, 0, &variance, 1), HSICOV_OK);
    assert_true(fabs(variance - 7.0 / 3) < 1e-12);
    hsicov_free(handle);
    return strstr(said, "--precision single");
}

static void slow_fp64_is_pointed_out_only_where_it_is_used(void **state)
{
    (void)state;
    fake_settings.fp64_ratio = 64;
    assert_int_equal(RUN("device", "gpu"), HSICOV_OK);
    assert_string_equal(said, "\n");
    assert_true(is_told_of_single(HSICOV_FLOAT64, "auto"));
    assert_false(is_told_of_single(HSICOV_FLOAT32, "auto"));
    assert_true(is_told_of_single(HSICOV_FLOAT32, "fp64"));
    fake_settings.refuses_int8 = true;
    assert_true(is_told_of_single(HSICOV_FLOAT32, "auto"));
}

// The fake device takes the host's memory for its own. A fill that no value has makes the card judge them
// all.
static int run_where_it_lies(void)
{
    hsicov *handle = handle_with((const char *const[]){"nodata", "-9999", NULL});
    hsicov_on_gpu(handle, 0, &fake_settings);
    const int status = hsicov_add(handle, cube, HSICOV_INT16, HSICOV_BIP, LINES, SAMPLES, BANDS);
    double matrix[BANDS * BANDS];
    assert_int_equal(hsicov_matrix(handle, 0, matrix, COUNT_OF(matrix)),
                     status ? HSICOV_ERROR_DATA : HSICOV_OK);
    if (!status)
        assert_memory_equal(matrix, expected, sizeof matrix);
    assert_null(strstr(said, "the CPU"));
    hsicov_free(handle);
    return status;
}

// The second call finds the back end of the first, and must have neither its wait nor its list of bands.
static void a_pass_of_many_blocks_waits_once_for_the_callers_stream(void **state)
{
    (void)state;
    enum { SIDE = 800 };
    static uint8_t pixels[SIDE * SIDE][2];
    for (int i = 0; i < SIDE * SIDE; i++)
        memcpy(pixels[i], i % 2 ? (uint8_t[]){2, 8} : (uint8_t[]){0, 0}, 2);
    for (int call = 1; call <= 2; call++) {
        hsicov *handle =
            handle_with((const char *const[]){"bands", call == 1 ? "1" : "2", "nodata", "9", NULL});
        hsicov_on_gpu(handle, 0, &fake_settings);
        double mean = 0;
        assert_int_equal(hsicov_add(handle, pixels, HSICOV_UINT8, HSICOV_BIP, SIDE, SIDE, 2), HSICOV_OK);
        assert_int_equal(hsicov_mean(handle, 0, &mean, 1), HSICOV_OK);
        assert_true(mean == call * call);
        assert_int_equal(fake_record.follows[QUEUE_COPY], call);
        assert_true(fake_record.follows[QUEUE_INSPECT] > call);
        hsicov_free(handle);
    }
    hsicov_free_gpu_memory();
}

static void an_array_on_the_card_is_right_or_refused_and_never_copied(void **state)
{
    (void)state;
    assert_int_equal(run_where_it_lies(), HSICOV_OK);
    assert_ptr_equal(fake_record.followed_stream, &fake_settings);
    const int64_t calls = fake_record.calls;
    assert_int_equal(run_where_it_lies(), HSICOV_OK);
    assert_int_equal(fake_record.open_devices, 1);
    int64_t failures = 0;
    for (int64_t call = 1; call <= calls; call++) {
        hsicov_free_gpu_memory();
        assert_int_equal(fake_record.open_devices + fake_record.device_bytes + fake_record.pinned_bytes, 0);
        fake_reset();
        fake_settings.failing_call = call;
        failures += run_where_it_lies() == HSICOV_ERROR_GPU;
    }
    hsicov_free_gpu_memory();
    assert_true(2 * failures > calls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(any_failing_call_ends_a_named_gpu_cleanly, reset),
        cmocka_unit_test_setup(any_failing_call_sends_auto_to_the_cpu, reset),
        cmocka_unit_test_setup(a_pass_of_many_blocks_waits_once_for_the_callers_stream, reset),
        cmocka_unit_test_setup(an_array_on_the_card_is_right_or_refused_and_never_copied, reset),
        cmocka_unit_test_setup(a_late_error_names_stage_lines_and_cause, reset),
        cmocka_unit_test_setup(launches_stay_short_on_a_slow_card, reset),
        cmocka_unit_test_setup(a_small_card_gets_a_small_plan, reset),
        cmocka_unit_test_setup(refused_memory_shrinks_the_plan, reset),
        cmocka_unit_test_setup(refused_pinning_uses_plain_memory, reset),
        cmocka_unit_test_setup(a_card_without_int8_takes_the_fp64_route, reset),
        cmocka_unit_test_setup(a_busy_card_is_not_called_faulted, reset),
        cmocka_unit_test_setup(auto_is_told_the_bus, reset),
        cmocka_unit_test_setup(cards_share_the_blocks, reset),
        cmocka_unit_test_setup(slow_fp64_is_pointed_out_only_where_it_is_used, reset),
    };
    return cmocka_run_group_tests(tests, make_cube, NULL);
}
