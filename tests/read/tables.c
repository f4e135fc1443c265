// Small tables from .npy files, and the names that URLs stand for. Nothing here asks a server.
#include "io/common/file.h"
#include "io/spectrum/spectrum.h"
#include "tests/support.h"

#include <stdio.h>

// Holds 1 to 8 in the order in which they are stored.
static void write_npy(const char *shape, const char *fortran_order)
{
    enum { HEADER_BYTES = 128 };
    char bytes[HEADER_BYTES + 8] = "\x93NUMPY\1\0\x76\0";
    snprintf(bytes + 10, HEADER_BYTES - 10, "{'descr': '|u1', 'fortran_order': %s, 'shape': %-40s}",
             fortran_order, shape);
    for (int i = 0; i < 8; i++)
        bytes[HEADER_BYTES + i] = (char)(i + 1);
    write_file("table.npy", bytes, sizeof bytes);
}

static void tables_are_as_numpy_shows_them(void **state)
{
    (void)state;
    static const struct {
        const char *shape, *fortran_order;
        int64_t count;
        double values[8];
    } cases[] = {
        {"(8,)", "False", 8, {1, 2, 3, 4, 5, 6, 7, 8}},
        {"(1, 8)", "True", 8, {1, 2, 3, 4, 5, 6, 7, 8}},
        {"(1L, 1L, 8L)", "False", 8, {1, 2, 3, 4, 5, 6, 7, 8}},
        {"(4, 2)", "False", 2, {2, 4}},
        {"(4, 2)", "True", 4, {5, 6, 7, 8}},
        {"(1, 2, 4)", "True", 2, {2, 4}},
    };
    // Of two columns, or of two long rows, the first has micrometres.
    Cube cube = {.wavelengths = (const double[]){1000, 3000, 0, 0, 0, 0, 0, 0}};
    WantedBands wanted = {"table.npy", &cube, (const int64_t[]){0, 1, 2, 3, 4, 5, 6, 7},
                          (const bool[8]){true}, .of_gas = false};
    Error error = {0};
    double got[8];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_npy(cases[i].shape, cases[i].fortran_order);
        cube.bands = wanted.band_count = cases[i].count;
        assert_ok(spectrum_read(wanted, got, &error), &error);
        assert_memory_equal(got, cases[i].values, (size_t)cube.bands * sizeof *got);
    }
    write_npy("(2, 2, 2)", "False");
    assert_false(spectrum_read(wanted, got, &error));
    assert_contains(error.text, "2 x 2 x 2");
}

static void urls_are_virtual_files(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"s3://bucket/a.hdr", "/vsis3/bucket/a.hdr"},
        {"gs://bucket/a.hdr", "/vsigs/bucket/a.hdr"},
        {"az://container/a.hdr", "/vsiaz/container/a.hdr"},
        {"http://127.0.0.1/a.tif", "/vsicurl/http://127.0.0.1/a.tif"},
        {"HTTPS://127.0.0.1/A.tif?b=c", "/vsicurl/https://127.0.0.1/A.tif?b=c"},
        {"/vsicurl/http://127.0.0.1/a.tif", "/vsicurl/http://127.0.0.1/a.tif"},
        {"s3/a.hdr", "s3/a.hdr"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        assert_string_equal(file_resolve_url(cases[i][0], &arena, &(Error){0}), cases[i][1]);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(tables_are_as_numpy_shows_them, enter_scratch, leave_scratch),
        cmocka_unit_test(urls_are_virtual_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
