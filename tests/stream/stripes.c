// Blocks of scores reach the sink once each and in their places, in whatever order they come.
#include "stream/stripes.h"
#include "tests/support.h"

#include <string.h>

enum { LINES = 64, SAMPLES = 12, OUTPUTS = 2, PIXELS = LINES * SAMPLES };

static int times_written[OUTPUTS][LINES][SAMPLES], writes;

static float score_at(int64_t output, int64_t line, int64_t sample)
{
    return (float)(output * PIXELS + line * SAMPLES + sample);
}

static bool check_scores(Sink *sink, Window window, const float *scores, Error *error)
{
    (void)sink, (void)error;
    writes++;
    for (int64_t output = 0; output < OUTPUTS; output++)
        for (int64_t line = window.line; line < window.line + window.lines; line++)
            for (int64_t sample = window.sample; sample < window.sample + window.samples; sample++) {
                assert_true(*scores++ == score_at(output, line, sample));
                times_written[output][line][sample]++;
            }
    return true;
}

static void write_block(Stripes *stripes, Window block)
{
    float scores[OUTPUTS * PIXELS], *next = scores;
    for (int64_t output = 0; output < OUTPUTS; output++)
        for (int64_t line = block.line; line < block.line + block.lines; line++)
            for (int64_t sample = block.sample; sample < block.sample + block.samples; sample++)
                *next++ = score_at(output, line, sample);
    assert_true(stripes_write(stripes, block, scores, &(Error){0}));
}

// Each block may swap places with one up to `disorder` further on. Returns the number of writes.
static int write_all(int64_t disorder, uint64_t seed)
{
    const Window window = {1, 61, 2, 9};
    const Plan plan = {.block_lines = 2, .block_samples = 4, .stripe_rows = 3};
    const Grid grid = grid_of(window, &(Cube){.chunk_lines = 2, .chunk_samples = 4}, &plan);
    Sink sink = {.write = check_scores};
    Arena arena = {0};
    Stripes stripes;
    assert_true(stripes_init(&stripes, &sink, &plan, grid, OUTPUTS, &arena, &(Error){0}));

    memset(times_written, 0, sizeof times_written);
    writes = 0;

    int64_t order[PIXELS];
    for (int64_t i = 0; i < PIXELS; i++)
        order[i] = i;
    for (int64_t i = 0, blocks = grid.rows * grid.columns; i < blocks; i++) {
        const int64_t pick = random_between(&seed, i, min64(i + disorder, blocks - 1));
        write_block(&stripes, grid_block(&grid, order[pick]));
        order[pick] = order[i];
    }
    for (int64_t output = 0; output < OUTPUTS; output++)
        for (int64_t line = 0; line < LINES; line++)
            for (int64_t sample = 0; sample < SAMPLES; sample++)
                assert_int_equal(times_written[output][line][sample], window_holds(window, line, sample));
    arena_free(&arena);
    return writes;
}

static void blocks_in_order_make_one_write_a_stripe(void **state)
{
    (void)state;
    assert_int_equal(write_all(0, 1), 11);
}

static void late_blocks_lose_nothing(void **state)
{
    (void)state;
    int most_writes = 0;
    for (int64_t disorder = 1; disorder < 100; disorder++)
        most_writes = (int)max64(most_writes, write_all(disorder, (uint64_t)disorder));
    assert_true(most_writes > 11);
}

static void stripes_take_only_spare_memory(void **state)
{
    (void)state;
    for (int64_t spare = 0; spare <= 4 * MIB; spare += MIB / 4) {
        Plan plan = {.block_lines = 7, .block_samples = 598, .block_pixels = 4186};
        stripes_plan(&plan, (Window){0, 16000, 0, 598}, 10, spare);
        assert_true(plan.host_bytes <= spare);
        assert_int_equal(plan.stripe_rows > 0, spare >= 3 * MIB / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_in_order_make_one_write_a_stripe),
        cmocka_unit_test(late_blocks_lose_nothing),
        cmocka_unit_test(stripes_take_only_spare_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
