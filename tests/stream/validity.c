#include "stream/invalid.h"
#include "tests/support.h"

#include <float.h>
#include <math.h>

static bool is_invalid(SampleType type, long double nodata, const void *value)
{
    const Validity validity = validity_of(type, &(Nodata){.fill = {{nodata}, 1}});
    uint16_t count = 9;
    validity_by_pixel(&validity, &(Slab){value, INTERLEAVE_BIL, 1, 1, 1, NULL}, &count);
    return count;
}

static void integers_match_only_what_they_can_hold(void **state)
{
    (void)state;
    assert_true(is_invalid(TYPE_INT16, -9999, &(int16_t){-9999}));
    assert_false(is_invalid(TYPE_UINT16, -9999, &(uint16_t){55537}));
    assert_false(is_invalid(TYPE_INT16, 55537, &(int16_t){-9999}));
    assert_false(is_invalid(TYPE_UINT8, 256, &(uint8_t){0}));
    assert_false(is_invalid(TYPE_INT8, 0.5L, &(int8_t){0}));
    assert_false(is_invalid(TYPE_INT32, NAN, &(int32_t){INT32_MIN}));
    assert_true(is_invalid(TYPE_INT64, INT64_MIN, &(int64_t){INT64_MIN}));
    assert_true(is_invalid(TYPE_UINT64, UINT64_MAX, &(uint64_t){UINT64_MAX}));
    assert_false(is_invalid(TYPE_UINT64, UINT64_MAX, &(uint64_t){UINT64_MAX - 1}));
}

static void floats_match_in_their_own_type(void **state)
{
    (void)state;
    assert_true(is_invalid(TYPE_FLOAT32, -9999.9L, &(float){-9999.9F}));
    assert_true(is_invalid(TYPE_FLOAT64, -9999.9L, &(double){-9999.9}));
    assert_false(is_invalid(TYPE_FLOAT64, -9999.9L, &(double){-9999.9F}));
    assert_true(is_invalid(TYPE_FLOAT32, 0, &(float){-0.0F}));
    assert_false(is_invalid(TYPE_FLOAT32, 1e-60L, &(float){0}));
    assert_false(is_invalid(TYPE_FLOAT32, 1e300L, &(float){FLT_MAX}));
    assert_true(is_invalid(TYPE_FLOAT32, NAN, &(float){-INFINITY}));
    assert_true(is_invalid(TYPE_FLOAT64, 5, &(double){NAN}));
}

static void the_largest_float_matches_its_short_spellings(void **state)
{
    (void)state;
    assert_true(is_invalid(TYPE_FLOAT32, -3.40282e38L, &(float){-FLT_MAX}));
    assert_true(is_invalid(TYPE_FLOAT32, -3.40282e38L, &(float){-3.40282e38F}));
    assert_true(is_invalid(TYPE_FLOAT32, 3.4028235e38L, &(float){FLT_MAX}));
    assert_false(is_invalid(TYPE_FLOAT32, -3.40282e38L, &(float){FLT_MAX}));
    assert_false(is_invalid(TYPE_FLOAT32, -3.4e38L, &(float){-FLT_MAX}));
    assert_true(is_invalid(TYPE_FLOAT64, -1.79769e308L, &(double){-DBL_MAX}));
}

static bool lies_outside(SampleType type, long double min, long double max, const void *value)
{
    const Validity validity = validity_of(type, &(Nodata){.min = {true, min}, .max = {true, max}});
    return validity_rejects(&validity, value, 0, 0);
}

static void a_range_includes_its_ends_in_every_type(void **state)
{
    (void)state;
    assert_false(lies_outside(TYPE_INT8, -128, -127.5L, &(int8_t){-128}));
    assert_true(lies_outside(TYPE_INT8, -128, -127.5L, &(int8_t){-127}));
    assert_true(lies_outside(TYPE_INT16, 0.5L, INFINITY, &(int16_t){0}));
    assert_true(lies_outside(TYPE_UINT16, 70000, INFINITY, &(uint16_t){65535}));
    assert_true(lies_outside(TYPE_UINT8, -INFINITY, -1, &(uint8_t){0}));
    assert_false(lies_outside(TYPE_INT32, -5, 1e30L, &(int32_t){INT32_MAX}));
    assert_false(lies_outside(TYPE_UINT64, 0, UINT64_MAX - 1, &(uint64_t){UINT64_MAX - 1}));
    assert_true(lies_outside(TYPE_UINT64, 0, UINT64_MAX - 1, &(uint64_t){UINT64_MAX}));
    assert_true(lies_outside(TYPE_INT64, -INT64_MAX, 0, &(int64_t){INT64_MIN}));
    assert_false(lies_outside(TYPE_FLOAT32, 0, 0.1L, &(float){0.1F}));
    assert_false(lies_outside(TYPE_FLOAT32, 0, 0.1L, &(float){-0.0F}));
    assert_true(lies_outside(TYPE_FLOAT32, 0, INFINITY, &(float){INFINITY}));
    assert_true(lies_outside(TYPE_FLOAT64, 0, 1, &(double){NAN}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_only_what_they_can_hold),
        cmocka_unit_test(floats_match_in_their_own_type),
        cmocka_unit_test(the_largest_float_matches_its_short_spellings),
        cmocka_unit_test(a_range_includes_its_ends_in_every_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
