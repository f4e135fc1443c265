// A model is fitted once and applied to several cubes, with no file anywhere.
#include "core/memory_source.h"
#include "engine/job.h"
#include "engine/model/apply.h"
#include "tests/support.h"

enum { LINES = 20, SAMPLES = 15, PIXELS = LINES * SAMPLES, BANDS = 2 };

typedef struct {
    double mean[BANDS], xx, xy, yy;
} Statistics;

// Of two bands, by the textbook.
static Statistics statistics_of(const int16_t *values)
{
    Statistics s = {0};
    for (int64_t i = 0; i < (int64_t)PIXELS * BANDS; i++)
        s.mean[i % BANDS] += (double)values[i] / PIXELS;
    for (int64_t pixel = 0; pixel < PIXELS; pixel++) {
        const double x = values[2 * pixel] - s.mean[0], y = values[2 * pixel + 1] - s.mean[1];
        s.xx += x * x / (PIXELS - 1);
        s.xy += x * y / (PIXELS - 1);
        s.yy += y * y / (PIXELS - 1);
    }
    return s;
}

static double rx_of(Statistics s, double x, double y)
{
    x -= s.mean[0];
    y -= s.mean[1];
    return (s.yy * x * x - 2 * s.xy * x * y + s.xx * y * y) / (s.xx * s.yy - s.xy * s.xy);
}

// With a gain, the cube's scaled values are its stored ones times that.
static void open_cube(Input *input, const Context *context, const void *values, SampleType type,
                      int64_t lines, int64_t bands, const double *gains)
{
    const Cube shape = {
        .lines = lines, .samples = SAMPLES, .bands = bands, .type = type, .interleave = INTERLEAVE_BIP};
    Error error = {0};
    Source *source = memory_source_open(values, &shape, &error);
    assert_ok(source, &error);
    source->cube.gains = gains;
    assert_ok(input_adopt(input, context, source, &error), &error);
}

static Model fit_rx(Context *context, const int16_t *values)
{
    Input input;
    open_cube(&input, context, values, TYPE_INT16, LINES, BANDS, NULL);
    Error error = {0};
    Sums sums = {0};
    Model model = {0};
    assert_ok(job_run(context, &(Job){.summing = {{.first = &input}, .all_groups = true}}, &sums, &error),
              &error);
    input_close(&input);
    assert_ok(
        model_fit_sums(context, &(Training){.kind = &model_kinds[MODEL_RX]}, &sums, NULL, &model, &error),
        &error);
    sums_free(&sums);
    return model;
}

// For one score a pixel, of a whole cube.
typedef struct {
    Sink sink;
    Arena *arena;
    int64_t samples;
    float *scores;
} MemorySink;

static bool begin_scores(Sink *sink, const RasterLayout *layout, Error *error)
{
    MemorySink *memory = (MemorySink *)sink;
    memory->samples = layout->window.samples;
    memory->scores = arena_alloc(memory->arena, layout->window.lines * memory->samples, sizeof(float), error);
    return memory->scores;
}

static bool write_scores(Sink *sink, Window window, const float *scores, Error *error)
{
    (void)error;
    const MemorySink *memory = (const MemorySink *)sink;
    for (int64_t line = window.line; line < window.line + window.lines; line++)
        for (int64_t sample = window.sample; sample < window.sample + window.samples; sample++)
            memory->scores[line * memory->samples + sample] = *scores++;
    return true;
}

// Closes the input. Returns NULL on an error.
static const float *scores_of(Context *context, Input *input, const Model *model, Arena *arena, Error *error)
{
    MemorySink sink = {{.begin = begin_scores, .write = write_scores}, .arena = arena};
    const bool ok = model_admit(context, model, input, error) &&
                    model_apply(context, model, input, &sink.sink, 0, WHOLE_PROGRESS, error);
    input_close(input);
    return ok ? sink.scores : NULL;
}

static void one_model_scores_two_cubes(void **state)
{
    (void)state;
    int16_t first[PIXELS * BANDS];
    float second[7 * SAMPLES * BANDS];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(first); i++)
        first[i] = (int16_t)(random_between(&seed, -500, 900) + (i % BANDS ? first[i - 1] : 0));
    for (size_t i = 0; i < COUNT_OF(second); i++)
        second[i] = (float)random_between(&seed, -5000, 5000) / 8;
    const Statistics statistics = statistics_of(first);

    const Settings settings = {.device.kind = DEVICE_CPU, .ddof = 1, .scaled = TOGGLE_ON, .method = MODEL_RX};
    Context context = {0};
    context_open(&context, &settings, (Client){0}, (Ranks){0});
    Model model = fit_rx(&context, first);
    Arena arena = {0};
    Error error = {0};
    Input input;

    // The cube with other gains comes first, to show that it leaves the model as it was.
    const double gains[BANDS] = {2, 0.25};
    open_cube(&input, &context, second, TYPE_FLOAT32, 7, BANDS, gains);
    const float *scores = scores_of(&context, &input, &model, &arena, &error);
    assert_ok(scores, &error);
    for (size_t pixel = 0; pixel < COUNT_OF(second) / BANDS; pixel++) {
        const double want = rx_of(statistics, second[2 * pixel] * gains[0], second[2 * pixel + 1] * gains[1]);
        assert_true(fabs(scores[pixel] - want) <= 1e-6 * want);
    }

    open_cube(&input, &context, first, TYPE_INT16, LINES, BANDS, NULL);
    scores = scores_of(&context, &input, &model, &arena, &error);
    assert_ok(scores, &error);
    for (int64_t pixel = 0; pixel < PIXELS; pixel++) {
        const double want = rx_of(statistics, first[2 * pixel], first[2 * pixel + 1]);
        assert_true(fabs(scores[pixel] - want) <= 1e-6 * want);
    }

    open_cube(&input, &context, first, TYPE_INT16, LINES / 2, 4, NULL);
    assert_null(scores_of(&context, &input, &model, &arena, &error));
    assert_int_equal(error.status, STATUS_FILE);

    arena_free(&arena);
    model_free(&model);
    context_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_model_scores_two_cubes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
