#include "core/moments.h"
#include "tests/support.h"

// Long division, a bit at a time, with ties to even.
static double slow_quotient(Wide numerator, Wide denominator)
{
    Wide quotient = numerator / denominator, remainder = numerator % denominator;
    int exponent = 0;
    for (; quotient < (Wide)1 << 52; exponent--) {
        quotient = 2 * quotient + 2 * remainder / denominator;
        remainder = 2 * remainder % denominator;
    }
    quotient += 2 * remainder > denominator || (2 * remainder == denominator && quotient % 2);
    return ldexp((double)quotient, exponent);
}

static Wide random_wide(uint64_t *seed, int64_t bits)
{
    const Wide high = (Wide)(random_bits(seed) >> 2) << 64;
    return ((high | random_bits(seed)) >> (126 - bits)) + 1;
}

static void assert_quotient(Wide numerator, Wide denominator)
{
    const double want = slow_quotient(numerator, denominator);
    assert_true(rounded_quotient(numerator, denominator) == want);
    assert_true(rounded_quotient(-numerator, denominator) == -want);
}

static void quotients_are_rounded_once(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        const int64_t bits = random_between(&seed, 1, 92);
        assert_quotient(random_wide(&seed, random_between(&seed, 1, bits + 32)),
                        random_wide(&seed, bits) | (Wide)1 << (bits - 1));
    }
    assert_true(rounded_quotient(0, 7) == 0);
}

static void quotients_at_and_beside_ties(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        // An odd 54-bit number over a power of two lies halfway between two doubles.
        const Wide tie = random_wide(&seed, 52) | (Wide)1 << 53 | 1,
                   factor = random_wide(&seed, random_between(&seed, 1, 60));
        for (int beside = -1; beside <= 1; beside++)
            assert_quotient(tie * factor + beside, factor << 22);
        // The nearest that small numbers come to one.
        const Wide small = random_wide(&seed, 38) | (Wide)1 << 37;
        assert_quotient(tie * small >> 30, small);
    }
}

// `count` pixels of one band, half at `low` and half at `high`.
static Moments *two_valued(Arena *arena, int64_t count, int64_t low, int64_t high, int64_t live_bands)
{
    Moments *moments = moments_create(1, 1, true, arena, &(Error){0});
    moments->cells[0].exact = (Wide)(count / 2) * (low * low + high * high);
    moments->cells[1].exact = (Wide)(count / 2) * (low + high);
    moments->cells[2].exact = count;
    moments->live_bands = live_bands;
    return moments;
}

static void assert_finishes_as(const Moments *moments, double want_mean, double want_variance)
{
    double mean, variance;
    moments_finish(moments, 0, &mean, &variance);
    assert_true(mean == want_mean);
    assert_true(fabs(variance - want_variance) <= (moments->exact ? 0 : 1e-15 * want_variance));
}

static void the_largest_count_does_not_overflow(void **state)
{
    (void)state;
    Arena arena = {0};
    assert_finishes_as(two_valued(&arena, INT64_C(1) << 46, -65535, 65535, 1), 0, 65535.0 * 65535);
    Moments *moments = two_valued(&arena, INT64_C(1) << 46, 32766, 32767, 1);
    moments_shift(moments, 32768);
    assert_finishes_as(moments, 65534.5, 0.25);
    moments_make_real(moments);
    assert_finishes_as(moments, 65534.5, 0.25);
    arena_free(&arena);
}

// `lit` pixels have `value` in the second band, and all other values are 0.
static void assert_rounds_once(int64_t count, int64_t lit, int64_t value)
{
    Arena arena = {0};
    Moments *moments = moments_create(1, 2, true, &arena, &(Error){0});
    moments_row(moments, 1)[1].exact = (Wide)lit * value * value;
    moments_row(moments, 2)[1].exact = (Wide)lit * value;
    moments_row(moments, 2)[2].exact = count;
    double mean[2], covariance[4];
    moments_finish(moments, 1, mean, covariance);
    const Wide centred = (Wide)lit * (count - lit) * value * value;
    assert_true(covariance[3] == slow_quotient(centred, (Wide)count * (count - 1)));
    arena_free(&arena);
}

static void variances_are_rounded_once_around_53_bits(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        // First the numerator outgrows a double, and then only the denominator.
        const int64_t count = random_between(&seed, 1000, 8000);
        assert_rounds_once(count, random_between(&seed, 1, count - 1), 65535);
        assert_rounds_once(random_between(&seed, 1 << 26, 1 << 29), random_between(&seed, 1, 1000), 1);
    }
}

static void a_band_that_comes_alive_drops_earlier_pixels(void **state)
{
    (void)state;
    Arena arena = {0};
    for (int exact = 0; exact < 2; exact++) {
        Moments *parts[] = {two_valued(&arena, 10, 50, 90, 1), two_valued(&arena, 4, 0, 0, 2),
                            two_valued(&arena, 6, 70, 80, 1), two_valued(&arena, 4, 6, 6, 2)};
        Moments *total = moments_create(1, 1, exact, &arena, &(Error){0});
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            if (!exact)
                moments_make_real(parts[i]);
            moments_merge(total, parts[i]);
        }
        assert_int_equal(moments_count(total), 8);
        assert_finishes_as(total, 3, 9);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotients_are_rounded_once),
        cmocka_unit_test(quotients_at_and_beside_ties),
        cmocka_unit_test(the_largest_count_does_not_overflow),
        cmocka_unit_test(variances_are_rounded_once_around_53_bits),
        cmocka_unit_test(a_band_that_comes_alive_drops_earlier_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
