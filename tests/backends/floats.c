// Every float kernel that this processor can run, on bands made to break its bound.
#include "cpu/routes.h"
#include "cpu/x86/float_kernels.h"
#include "tests/support.h"

#include <float.h>

typedef enum {
    BAND_RADIANCE,
    BAND_AROUND_ZERO,
    BAND_SIGNS,
    BAND_HUGE_OFFSET, // and a spread of one ulp
    BAND_CONSTANT,
    BAND_DENORMAL,
    BAND_LARGEST,
    BAND_DARK, // with a few bright pixels
    BAND_STEP,
    BAND_DEAD,
    BAND_OUTLIER, // the first pixel
    BAND_ANY_EXPONENT,
    BAND_FAINT, // two large values, and small ones whose roundings all follow BAND_SIGNS
    BAND_KINDS
} BandKind;

// Band 1 is of `kind`, or with BAND_KINDS every band is of another. The rest are radiance and signs.
typedef struct {
    int64_t count, bands;
    BandKind kind;
    int faint_exponent;
    bool interleaved, gaps, differences;
} FloatCase;

static BandKind kind_of(const FloatCase *test, int64_t band)
{
    if (test->kind == BAND_KINDS)
        return (BandKind)(band % BAND_KINDS);
    if (band == 1)
        return test->kind;
    return band % 2 ? BAND_RADIANCE : BAND_SIGNS;
}

static float draw(const FloatCase *test, int64_t band, int64_t p, uint64_t *seed)
{
    const double unit = (double)random_bits(seed) * 0x1p-64, sign = p % 2 ? 1 : -1;
    const double values[] = {[BAND_RADIANCE] = 1 + 8 * unit,
                             [BAND_AROUND_ZERO] = unit - 0.5,
                             [BAND_SIGNS] = sign,
                             [BAND_HUGE_OFFSET] = 0x1p100 + (p % 97 == 3) * 0x1p77,
                             [BAND_CONSTANT] = 0.1,
                             [BAND_DENORMAL] = (unit - 0.3) * 0x1p-140,
                             [BAND_LARGEST] = unit < 0.5 ? FLT_MAX : -FLT_MAX,
                             [BAND_DARK] = (1 + unit) * (p % 50 ? 0x1p-13 : 1),
                             [BAND_STEP] = unit + (p < test->count / 2 ? 1 : 1e6),
                             [BAND_DEAD] = p % 3 ? NAN : -INFINITY,
                             [BAND_OUTLIER] = p ? unit : 1e30,
                             [BAND_ANY_EXPONENT] = ldexp(unit - 0.5, (int)random_between(seed, -140, 127)),
                             [BAND_FAINT] = sign * (p < 2 ? 1 : ldexp(0.98, test->faint_exponent))};
    return (float)values[kind_of(test, band)];
}

// Neighbours lie in a second cube after the first, in another order.
static Block make_block(const FloatCase *test, Arena *arena)
{
    const int64_t room = 2 * test->count, size = room * test->bands;
    float *values = must_allocate(arena, 2 * size + 16, sizeof *values);
    uint32_t *pixels = must_allocate(arena, test->count, sizeof *pixels);
    const Block block = {.values = values,
                         .pixels = pixels,
                         .strides = {.band = test->interleaved ? 1 : room},
                         .neighbour = test->differences ? size : 0};
    for (int64_t i = 0; i < 2 * size + 16; i++)
        values[i] = NAN;
    uint64_t seed = (uint64_t)size;
    for (int64_t p = 0; p < test->count; p++) {
        pixels[p] = (uint32_t)((p + (test->gaps ? p / 37 : 0)) * (test->interleaved ? test->bands : 1));
        for (int64_t band = 0; band < test->bands; band++) {
            values[pixels[p] + band * block.strides.band] = draw(test, band, p, &seed);
            values[pixels[p] + band * block.strides.band + size] = draw(test, band, p + 1, &seed);
        }
    }
    return block;
}

// Each band less its mean, in long doubles.
static long double *centred_rows(const FloatCase *test, const Block *block, Arena *arena)
{
    const float *values = block->values;
    long double *rows = must_allocate(arena, test->bands * test->count, sizeof *rows);
    for (int64_t band = 0; band < test->bands; band++) {
        long double *row = rows + band * test->count;
        for (int64_t p = 0; p < test->count; p++) {
            const float *value = values + block->pixels[p] + band * block->strides.band;
            row[p] = (long double)*value - (block->neighbour ? value[block->neighbour] : 0);
        }
        for (int pass = 0; pass < 2; pass++) {
            long double sum = 0;
            for (int64_t p = 0; p < test->count; p++)
                sum += row[p];
            for (int64_t p = 0; p < test->count; p++)
                row[p] -= sum / test->count;
        }
    }
    return rows;
}

__attribute__((no_sanitize("address", "undefined"))) static long double
covariance_of(const long double *rows, int64_t count, int64_t i, int64_t j)
{
    long double sum = 0;
    for (int64_t p = 0; p < count; p++)
        sum += rows[i * count + p] * rows[j * count + p];
    return sum / count;
}

static RealRoute make_route(const Task *task, const FloatKernel *kernel, Arena *arena)
{
    RealRoute route = {0};
    Carver measure = {0};
    real_layout(&route, task, kernel, &measure, &measure);
    Carver memory = {.base = must_allocate(arena, measure.used, 1)};
    real_layout(&route, task, kernel, &memory, &memory);
    return route;
}

static const double *covariance_by(const FloatKernel *kernel, const FloatCase *test, const Block *block,
                                   Arena *arena)
{
    const Task task = {.bands = test->bands, .type = TYPE_FLOAT32, .arithmetic = ARITHMETIC_DOUBLE};
    RealRoute route = make_route(&task, kernel, arena);
    Moments *moments = moments_create(1, test->bands, false, arena, &(Error){0});
    real_add(&route, &task, block, (Run){.count = test->count}, moments);
    real_drain(&route, &task, moments);
    double *covariance = must_allocate(arena, test->bands * test->bands, sizeof *covariance);
    moments_finish(moments, 0, must_allocate(arena, test->bands, sizeof(double)), covariance);
    return covariance;
}

static void check(FloatCase test)
{
    const FloatKernel *const kernels[] = {&floats_amx, &floats_avx512_winograd, &floats_avx512,
                                          &floats_avx2_winograd, &floats_avx2};
    Arena arena = {0};
    const Block block = make_block(&test, &arena);
    const long double *rows = centred_rows(&test, &block, &arena);
    const double *got[COUNT_OF(kernels)];
    for (size_t k = 0; k < COUNT_OF(kernels); k++)
        got[k] = kernels[k]->usable() ? covariance_by(kernels[k], &test, &block, &arena) : NULL;
    long double *sigma = must_allocate(&arena, test.bands, sizeof *sigma);
    for (int64_t i = 0; i < test.bands; i++) {
        sigma[i] = sqrtl(covariance_of(rows, test.count, i, i));
        for (int64_t j = 0; j <= i; j++) {
            if (kind_of(&test, i) == BAND_DEAD || kind_of(&test, j) == BAND_DEAD)
                continue;
            const long double want = covariance_of(rows, test.count, i, j);
            for (size_t k = 0; k < COUNT_OF(kernels); k++)
                if (got[k] && !(fabsl(got[k][i * test.bands + j] - want) <= 1e-12L * sigma[i] * sigma[j]))
                    fail_msg("kernel %zu, kind %d, %d x %d, entry (%d, %d): %.17g, not %.17Lg", k, test.kind,
                             (int)test.count, (int)test.bands, (int)i, (int)j, got[k][i * test.bands + j],
                             want);
        }
    }
    arena_free(&arena);
}

static void every_kind_of_band(void **state)
{
    (void)state;
    for (BandKind kind = 0; kind <= BAND_KINDS; kind++)
        for (int form = 0; form < 8; form++)
            check((FloatCase){700 + 99 * form, kind == BAND_KINDS ? 27 : 18, kind, -30, form & 1, form & 2,
                              form & 4});
}

// From values that the digits hold, through those that they round, to those that they lose.
static void roundings_that_all_agree(void **state)
{
    (void)state;
    for (int exponent = -10; exponent >= -50; exponent--)
        check((FloatCase){256, 17, BAND_FAINT, .faint_exponent = exponent});
}

// Around vectors (4, 8), tiles (12, 16, 24, 32), panels (128 and up) and slices (64 and up).
static void shapes_around_tiles_and_panels(void **state)
{
    (void)state;
    static const int64_t counts[] = {1, 2, 3, 5, 17, 63, 64, 65, 191, 193, 320, 321, 641};
    static const int64_t bands[] = {1, 3, 4, 5, 8, 9, 13, 16, 17, 25, 32, 33, 49};
    for (size_t b = 0; b < COUNT_OF(bands); b++)
        for (size_t p = 0; p < COUNT_OF(counts); p++)
            check((FloatCase){counts[p], bands[b], BAND_AROUND_ZERO, 0, (b + p) % 2, p % 3 == 0, b % 3 == 0});
    check((FloatCase){70, 129, .kind = BAND_DARK});
    check((FloatCase){64, 530, BAND_AROUND_ZERO, .interleaved = true});
}

// More slices than the plain sums may hold.
static void many_slices(void **state)
{
    (void)state;
    check((FloatCase){340000, 2, .kind = BAND_STEP});
}

static void only_slices_that_need_it_leave_the_digits(void **state)
{
    (void)state;
    if (!floats_amx.usable())
        skip();
    for (BandKind kind = 0; kind < BAND_KINDS; kind++) {
        Arena arena = {0};
        const FloatCase test = {256, 32, kind, .faint_exponent = -40};
        const Block block = make_block(&test, &arena);
        const RealRoute route = make_route(&(Task){.bands = test.bands}, &floats_amx, &arena);
        const FloatSlice slice = {block.values, block.pixels, test.count, test.bands, block.strides.band, 0,
                                  TYPE_FLOAT32};
        const bool needs_doubles = kind == BAND_STEP || kind == BAND_ANY_EXPONENT || kind == BAND_FAINT;
        assert_int_equal(floats_amx.pack(&slice, route.scratch, &route.sums), !needs_doubles);
        arena_free(&arena);
    }
}

int main(void)
{
    if (!floats_avx2.usable())
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_band),
        cmocka_unit_test(roundings_that_all_agree),
        cmocka_unit_test(shapes_around_tiles_and_panels),
        cmocka_unit_test(many_slices),
        cmocka_unit_test(only_slices_that_need_it_leave_the_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
