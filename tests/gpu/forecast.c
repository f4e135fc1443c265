// When `auto` wants the GPU, given how fast the CPU has been.
#include "engine/pass/forecast.h"
#include "cpu/cpu.h"
#include "tests/support.h"

enum { BANDS = 425, PIXELS_PER_GB = 1000000000 / (2 * BANDS) };

static Work summing = {.task = {TASK_SUM, BANDS, TYPE_INT16, ARITHMETIC_EXACT}};
static const PlanRequest request = {.selection.layers.groups = 1, .works = {{&summing}, 1}};

// After a gigabyte that took these seconds.
static bool wants_gpu(double reading, double adding, int64_t gigabytes_left, GpuState gpu)
{
    const DeviceEstimate estimate = {.pace = {PIXELS_PER_GB, reading, adding}, .gpu = gpu};
    return forecast_favours_gpu(&estimate, &request, (WorkLeft){gigabytes_left * PIXELS_PER_GB, true});
}

static void only_long_work_pays_for_cuda(void **state)
{
    (void)state;
    assert_false(wants_gpu(0.015, 0.025, 8, GPU_OFF));
    assert_true(wants_gpu(0.015, 0.025, 80, GPU_OFF));
    // The same cube on a busy host.
    assert_true(wants_gpu(0.02, 0.1, 8, GPU_OFF));
    assert_false(wants_gpu(0.02, 0.1, 2, GPU_OFF));
}

static void what_is_paid_no_longer_counts(void **state)
{
    (void)state;
    assert_true(wants_gpu(0.015, 0.025, 8, GPU_STARTED));
    assert_false(wants_gpu(0.015, 0.025, 1, GPU_STARTED));
    assert_true(wants_gpu(0.015, 0.025, 1, GPU_OPEN));
    assert_false(wants_gpu(0.015, 0.025, 0, GPU_OPEN));
}

static void a_gpu_cannot_outrun_the_bus_or_its_own_fp64(void **state)
{
    (void)state;
    assert_false(wants_gpu(0.008, 0.008, 1000, GPU_OPEN));
    DeviceEstimate slow = {.pace = {PIXELS_PER_GB, 0.02, 0.5}, .gpu = GPU_OPEN, .speed = SPEED_SLOW_FP64};
    assert_false(forecast_favours_gpu(&slow, &request, (WorkLeft){PIXELS_PER_GB, true}));
    slow.speed = SPEED_DIGITS;
    assert_true(forecast_favours_gpu(&slow, &request, (WorkLeft){PIXELS_PER_GB, true}));
}

static void a_slow_bus_keeps_the_work_on_the_cpu(void **state)
{
    (void)state;
    DeviceEstimate estimate = {.pace = {PIXELS_PER_GB, 0.02, 0.04}}; // 17 GB/s
    const WorkLeft left = {1000 * (int64_t)PIXELS_PER_GB, true};
    assert_true(forecast_favours_gpu(&estimate, &request, left));
    estimate.link_rate = 31.5e9; // PCIe 4 x16
    assert_true(forecast_favours_gpu(&estimate, &request, left));
    estimate.link_rate = 15.75e9; // PCIe 3 x16
    assert_false(forecast_favours_gpu(&estimate, &request, left));
}

static void typical_rates_stand_in_for_a_short_pace(void **state)
{
    (void)state;
    Error error = {0};
    Backend *cpu = cpu_create(KERNEL_PLAIN, &error);
    const DeviceEstimate estimate = {cpu, 1, .pace = {PIXELS_PER_GB, 1e-6, 1e-6}};
    assert_true(forecast_favours_gpu(&estimate, &request, (WorkLeft){PIXELS_PER_GB, false}));
    assert_false(forecast_favours_gpu(&estimate, &request, (WorkLeft){1000, false}));
    cpu->destroy(cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_long_work_pays_for_cuda),
        cmocka_unit_test(what_is_paid_no_longer_counts),
        cmocka_unit_test(a_gpu_cannot_outrun_the_bus_or_its_own_fp64),
        cmocka_unit_test(a_slow_bus_keeps_the_work_on_the_cpu),
        cmocka_unit_test(typical_rates_stand_in_for_a_short_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
