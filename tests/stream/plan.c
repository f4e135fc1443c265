#include "stream/plan.h"
#include "cpu/cpu.h"
#include "stream/grid.h"
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Source source;
    Work work;
    PlanRequest request;
} Case;

static Backend *cpu;

static void make_case(Case *c, int64_t lines, int64_t samples, int64_t bands, int threads)
{
    c->source = (Source){.cube = {.path = "cube",
                                  .lines = lines,
                                  .samples = samples,
                                  .bands = bands,
                                  .type = TYPE_INT16,
                                  .chunk_lines = 1,
                                  .chunk_samples = 1}};
    const Selection selection =
        (Selection){.source = &c->source, .bounds = {0, lines, 0, samples}, .layers.groups = 1};
    c->work = (Work){.task = task_sum(bands, TYPE_INT16, ARITHMETIC_EXACT, NOISE_NONE)};
    c->request = (PlanRequest){.selection = selection,
                               .works = works_of(&c->work),
                               .threads = threads,
                               .least_groups = 1,
                               .reserve.per_group = moments_bytes(bands)};
}

static Plan plan_of(const Case *c)
{
    Plan plan;
    Error error = {0};
    assert_ok(plan_make(&c->request, cpu, &plan, &error), &error);
    return plan;
}

static void memory_does_not_grow_with_the_cube(void **state)
{
    (void)state;
    Case c;
    make_case(&c, 1000, 598, 425, 4);
    const Plan small = plan_of(&c);
    make_case(&c, 2000000000, 598, 425, 4);
    assert_int_equal(plan_of(&c).host_bytes, small.host_bytes);
    make_case(&c, 3, 2000000000, 425, 4);
    assert_true(plan_of(&c).host_bytes <= DEFAULT_HOST_BYTES);
}

static void the_default_grows_to_fit_many_bands(void **state)
{
    (void)state;
    Case c;
    make_case(&c, 1000, 1000, 4096, 8);
    assert_int_equal(plan_of(&c).workers, 8);
    assert_true(plan_of(&c).block_pixels >= 2000);
    c.request.available.host = 600 * MIB;
    assert_true(plan_of(&c).host_bytes <= 600 * MIB);
}

static void any_budget_is_kept_or_its_minimum_named(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 500; i++) {
        Case c;
        make_case(&c, random_between(&seed, 1, 5000), random_between(&seed, 1, 5000),
                  random_between(&seed, 1, 900), (int)random_between(&seed, 1, 32));
        c.work.task =
            task_sum(c.work.task.bands, TYPE_INT16, ARITHMETIC_EXACT, i % 3 ? NOISE_NONE : NOISE_LOWER_RIGHT);
        c.request.selection.layers.groups = i % 4 ? 1 : random_between(&seed, 1, 500);
        c.request.budget.host = random_between(&seed, 1, 64 << i % 21);
        Plan plan;
        Error error = {0};
        if (!plan_make(&c.request, cpu, &plan, &error)) {
            assert_int_equal(error.status, STATUS_OPTIONS);
            c.request.budget.host = strtoll(strstr(error.text, "the minimum is ") + 15, NULL, 10) * MIB;
            plan = plan_of(&c);
        }
        assert_in_range(plan.host_bytes, 1, c.request.budget.host);
        assert_true(plan.workers >= 1 && plan.groups >= 1 && plan.block_lines >= 1 &&
                    plan.block_samples >= 1);
    }
}

static void blocks_cover_a_window_once_and_cut_no_chunk(void **state)
{
    (void)state;
    enum { SIDE = 300 };
    static int owner[SIDE][SIDE];
    uint64_t seed = 2;
    for (int i = 0; i < 200; i++) {
        Case c;
        make_case(&c, SIDE, SIDE, 200, 2);
        const int64_t tall = c.source.cube.chunk_lines = random_between(&seed, 1, 80);
        const int64_t wide = c.source.cube.chunk_samples = random_between(&seed, 1, SIDE);
        const Window window = c.request.selection.bounds =
            (Window){random_between(&seed, 0, 99), random_between(&seed, 1, 200),
                     random_between(&seed, 0, 99), random_between(&seed, 1, 200)};
        const Plan plan = plan_of(&c);
        const Grid grid = grid_of(window, &c.source.cube, &plan);
        memset(owner, 0, sizeof owner);
        int64_t covered = 0;
        for (int index = 0; index < grid.rows * grid.columns; index++) {
            const Window block = grid_block(&grid, index);
            assert_in_range(block.lines * block.samples, 1, plan.block_pixels);
            covered += block.lines * block.samples;
            for (int64_t line = block.line; line < block.line + block.lines; line++)
                for (int64_t sample = block.sample; sample < block.sample + block.samples; sample++)
                    owner[line][sample] = index + 1;
        }
        assert_int_equal(covered, window.lines * window.samples);
        for (int64_t line = window.line; line < window.line + window.lines; line++)
            for (int64_t sample = window.sample; sample < window.sample + window.samples; sample++) {
                const int corner =
                    owner[max64(window.line, line / tall * tall)][max64(window.sample, sample / wide * wide)];
                assert_true(corner && owner[line][sample] == corner);
            }
    }
}

int main(void)
{
    cpu = cpu_create(KERNEL_AUTO, &(Error){0});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_does_not_grow_with_the_cube),
        cmocka_unit_test(the_default_grows_to_fit_many_bands),
        cmocka_unit_test(any_budget_is_kept_or_its_minimum_named),
        cmocka_unit_test(blocks_cover_a_window_once_and_cut_no_chunk),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cpu->destroy(cpu);
    return failed;
}
