// The one suite that every back end and instruction set must pass.
//
//     test_backends plain|blas|avx2|avx512|amx|fake|fake-fp64|fake-int8 [TEST_PATTERN]
//     test_backends gpu|gpu-fp64|gpu-int8|gpu-twice [TEST_PATTERN]
#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "tests/backends/trial.h"
#include "tests/gpu/fake_device.h"
#include "tests/support.h"

#include <stdio.h>
#include <string.h>

static Backend *backend;
static bool on_card; // a real one, which can afford larger sweeps

// Around the edges of strips (8, 16), tiles (48), chunks (64) and slices (128, 504, 1024, 2048).
static void shapes_around_every_edge(void **state)
{
    (void)state;
    static const int64_t bands[] = {1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 65};
    static const int64_t pixels[] = {1,   2,   3,   15,  16,  17,   63,   64,   65,
                                     127, 128, 129, 503, 504, 1023, 1024, 1025, 2049};
    uint64_t seed = 0;
    for (size_t b = 0; b < COUNT_OF(bands); b++)
        for (size_t p = 0; p < COUNT_OF(pixels); p++) {
            Trial trial = {1,
                           pixels[p],
                           bands[b],
                           TYPE_INT16,
                           (Interleave)((b + p) % 3),
                           .block_lines = 1,
                           .seed = seed += 2};
            trial_run(backend, trial);
            trial.type = TYPE_FLOAT32;
            trial.single = (b + p) % 2;
            if ((b + 2 * p) % 5 == 0)
                trial_run(backend, trial);
        }
}

static void extreme_values_of_every_type(void **state)
{
    (void)state;
    uint64_t seed = 1000;
    for (SampleType type = TYPE_UINT8; type <= TYPE_FLOAT64; type++)
        for (Values values = VALUES_SCENE; values <= VALUES_HOT_PIXEL; values++)
            for (Interleave interleave = INTERLEAVE_BIL; interleave <= INTERLEAVE_BIP; interleave++) {
                Trial trial = {4, 512, 10, type, interleave, values, .block_lines = 4, .seed = seed += 2};
                trial_run(backend, trial);
                trial.noise = interleave == INTERLEAVE_BIL ? NOISE_LOWER_RIGHT : NOISE_NONE;
                trial.single = interleave == INTERLEAVE_BIP && type_bytes(type) < 8;
                trial_run(backend, trial);
            }
}

// The differences need more bits than a double has, until their mean is taken off.
static void noise_far_from_zero(void **state)
{
    (void)state;
    for (SampleType type = TYPE_UINT32; type <= TYPE_FLOAT64; type++)
        for (Interleave interleave = INTERLEAVE_BIL; interleave <= INTERLEAVE_BIP; interleave++)
            trial_run(backend, (Trial){2, 40, 9, type, interleave, VALUES_STRIPES, .noise = NOISE_LOWER});
}

static void faint_values_keep_the_bound(void **state)
{
    (void)state;
    for (Interleave interleave = INTERLEAVE_BIL; interleave <= INTERLEAVE_BIP; interleave++)
        trial_run(backend, (Trial){6, 1000, 20, TYPE_FLOAT32, interleave, VALUES_FAINT, .block_lines = 1});
}

static Trial random_trial(uint64_t seed)
{
    Trial trial = {.seed = seed};
    trial.lines = random_between(&seed, 1, 24);
    trial.samples = random_between(&seed, 1, 90);
    trial.bands = random_between(&seed, 1, 20);
    trial.type =
        (SampleType)random_between(&seed, 0, random_between(&seed, 0, 1) ? TYPE_INT16 : TYPE_FLOAT64);
    trial.interleave = (Interleave)random_between(&seed, 0, INTERLEAVE_BIP);
    trial.values = (Values)random_between(&seed, 0, VALUES_EXTREMES);
    trial.fill = (Fill)random_between(&seed, 0, FILL_LATE_BAND);
    trial.column_width = random_between(&seed, 0, 2) ? 0 : random_between(&seed, 1, 30);
    trial.block_lines = random_between(&seed, 0, 8);
    trial.block_samples = random_between(&seed, 0, 2) ? 0 : random_between(&seed, 9, 40);
    trial.threads = (int)random_between(&seed, 1, 4);
    trial.noise = random_between(&seed, 0, 2) ? NOISE_NONE : (Noise)random_between(&seed, 1, NOISE_LOWER);
    trial.single = random_between(&seed, 0, 4) == 0 && type_bytes(trial.type) < 8;
    return trial;
}

static void fill_groups_and_noise_in_any_blocks(void **state)
{
    (void)state;
    for (uint64_t seed = 2000; seed < (on_card ? 2600 : 2200); seed++)
        trial_run(backend, random_trial(seed));
}

static void projections_score_every_pixel(void **state)
{
    (void)state;
    for (uint64_t seed = 3000; seed < 3060; seed++) {
        Trial trial = random_trial(seed);
        trial.noise = NOISE_NONE;
        trial.single = false;
        trial.type = type_bytes(trial.type) <= 2 ? trial.type : TYPE_FLOAT32;
        const Score score = (Score)(seed % 4);
        const WeightsForm form = score == SCORE_LINEAR ? WEIGHTS_DENSE : (WeightsForm)(seed / 4 % 3);
        const int64_t rows[] = {1 + (int64_t)seed % trial.bands, trial.bands, 1};
        trial.shape =
            (ProjectionShape){score, form, rows[form], score >= SCORE_COSINE ? 1 + (int64_t)seed % 5 : 0};
        trial_run(backend, trial);
    }
}

// Past 720 bands, a GPU makes the triangle in panels.
static void many_bands(void **state)
{
    (void)state;
    const int64_t samples = on_card ? 700 : 20;
    trial_run(backend,
              (Trial){2, samples, 425, TYPE_INT16, INTERLEAVE_BIL, .fill = FILL_BORDER, .threads = 2});
    trial_run(backend, (Trial){1, samples, 750, TYPE_UINT16, INTERLEAVE_BIP, .values = VALUES_ANY});
    // Enough sums for the CPU's threads to share their flush.
    trial_run(backend, (Trial){6, samples / 4, 600, TYPE_UINT16, INTERLEAVE_BSQ, .fill = FILL_LATE_BAND,
                               .column_width = samples / 5, .block_lines = 1, .threads = 6});
    trial_run(backend, (Trial){1, samples, 750, TYPE_FLOAT32, INTERLEAVE_BSQ, .fill = FILL_DEAD_BAND});
    // Enough bands and pixels for AMX to take floats.
    for (Interleave interleave = INTERLEAVE_BSQ; interleave <= INTERLEAVE_BIP; interleave++)
        trial_run(backend, (Trial){9, 150, 50, TYPE_FLOAT32, interleave, .fill = FILL_LATE_BAND,
                                   .noise = (Noise)interleave, .threads = 2});
    if (on_card)
        trial_run(backend, (Trial){1, 40, 4100, TYPE_INT16, INTERLEAVE_BSQ, .values = VALUES_ANY});
}

// A GPU lists pixels as large as these by group across blocks, even blocks of other shapes.
static void large_pixels_in_groups(void **state)
{
    (void)state;
    for (uint64_t seed = 4000; seed < (on_card ? 4100 : 4016); seed++) {
        Trial trial = random_trial(seed);
        trial.type = seed % 4 < 2 ? TYPE_FLOAT32 : TYPE_FLOAT64;
        if (seed % 8 == 0)
            trial.type = TYPE_INT16;
        trial.single &= trial.type != TYPE_FLOAT64;
        trial.bands = 400 / type_bytes(trial.type);
        trial.lines = 40;
        trial.samples = 10 + trial.samples % 8;
        trial.column_width = 2 + trial.column_width % 5;
        trial.block_lines %= 4;
        trial_run(backend, trial);
    }
}

// More pixels than a 32-bit sum, a step's slices or a route's plain sums can take.
static void many_pixels(void **state)
{
    (void)state;
    const int64_t lines = on_card ? 1100 : 140;
    trial_run(backend, (Trial){lines, 1000, 2, TYPE_INT16, INTERLEAVE_BIP, .values = VALUES_LOWEST});
    trial_run(backend, (Trial){lines, 1000, 2, TYPE_FLOAT32, INTERLEAVE_BIL, .values = VALUES_HOT_PIXEL,
                               .single = true});
    trial_run(backend, (Trial){lines, 1000, 2, TYPE_FLOAT64, INTERLEAVE_BSQ, .values = VALUES_HOT_PIXEL});
}

// cuBLAS has been known to go wrong at these.
static void every_tiny_size(void **state)
{
    (void)state;
    const int64_t stride = on_card ? 1 : 13;
    for (int64_t pixels = 1; pixels <= 260; pixels += stride)
        for (int64_t bands = 1; bands <= 40; bands += stride) {
            Trial trial = {1,          pixels,         bands,
                           TYPE_INT16, INTERLEAVE_BIP, .seed = (uint64_t)(2 * (pixels * 64 + bands))};
            trial_run(backend, trial);
            trial.type = TYPE_FLOAT32;
            trial_run(backend, trial);
            trial.single = true;
            trial_run(backend, trial);
        }
}

static Backend *create(const char *name, Error *error)
{
    GpuSettings settings = {.card_count = strstr(name, "twice") ? 2 : 1, .max_launch_ms = 50};
    if (strstr(name, "fp64"))
        settings.route = ROUTE_CHOICE_FP64;
    if (strstr(name, "int8"))
        settings.route = ROUTE_CHOICE_INT8;
    on_card = strncmp(name, "gpu", 3) == 0;
    fake_reset();
    for (KernelChoice choice = KERNEL_AUTO; kernel_names[choice]; choice++)
        if (strcmp(name, kernel_names[choice]) == 0)
            return cpu_create(choice, error);
    const DeviceCalls *calls = on_card ? gpu_load(error) : &fake_calls;
    return calls ? gpu_create(calls, &settings, error) : NULL;
}

int main(int argc, char **argv)
{
    Error error = {0};
    backend = create(argc > 1 ? argv[1] : "plain", &error);
    if (!backend) {
        printf("skipped: %s\n", error.text);
        return EXIT_SKIPPED;
    }
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_around_every_edge),
        cmocka_unit_test(extreme_values_of_every_type),
        cmocka_unit_test(noise_far_from_zero),
        cmocka_unit_test(faint_values_keep_the_bound),
        cmocka_unit_test(fill_groups_and_noise_in_any_blocks),
        cmocka_unit_test(projections_score_every_pixel),
        cmocka_unit_test(many_bands),
        cmocka_unit_test(large_pixels_in_groups),
        cmocka_unit_test(many_pixels),
        cmocka_unit_test(every_tiny_size),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    backend->destroy(backend);
    return failed;
}
