// The pacer alone, on a card whose every launch takes a known time.
#include "gpu/pacer.h"
#include "tests/support.h"

enum { PRODUCTS = 432 * 432, LIMIT_MS = 50 };

static double ms_per_cost, queued_ms, taken_ms[PACER_EVENTS];

static bool record(Device *device, Queue queue, int event, Fault *fault)
{
    (void)device, (void)queue, (void)fault;
    taken_ms[event] = queued_ms;
    return true;
}

static bool wait_for(Device *device, int event, Fault *fault)
{
    (void)device, (void)event, (void)fault;
    return true;
}

static bool elapsed(Device *device, int first, int last, double *ms, Fault *fault)
{
    (void)device, (void)fault;
    *ms = taken_ms[last] - taken_ms[first];
    return true;
}

// Returns the longest of `count` launches, each as large as is allowed.
static double launch(Pacer *pacer, int count)
{
    double longest = 0;
    for (int i = 0; i < count; i++) {
        Fault fault;
        const int64_t cost = pacer->allowed;
        assert_true(pacer_start(pacer, &fault));
        queued_ms += (double)cost * ms_per_cost;
        assert_true(pacer_stop(pacer, cost, true, &fault));
        longest = fmax(longest, (double)cost * ms_per_cost);
    }
    return longest;
}

static void adapts_in_both_directions(void **state)
{
    (void)state;
    const DeviceCalls calls = {.record = record, .wait = wait_for, .elapsed = elapsed};
    Pacer pacer = {.calls = &calls, .limit_ms = LIMIT_MS};
    pacer_reset(&pacer, PRODUCTS);
    ms_per_cost = PRODUCTS / 2.5e8; // a hundredth of an H100
    assert_true(launch(&pacer, 1) < LIMIT_MS / 10.0);
    assert_true(launch(&pacer, 100) < LIMIT_MS);
    assert_true(launch(&pacer, 1) > LIMIT_MS / 4.0);

    ms_per_cost *= 10; // another program now shares the card
    launch(&pacer, PACER_SAMPLES + 1);
    assert_true(launch(&pacer, 100) < LIMIT_MS);
    assert_true(pacer.longest_ms > LIMIT_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(adapts_in_both_directions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
