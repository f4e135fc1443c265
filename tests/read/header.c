// ENVI headers as editors, cameras and scripts write them.
#include "tests/read/fixtures.h"

#include <cpl_string.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIZES "samples = 7\nlines = 6\nbands = 4\n"
#define PLAIN "ENVI\n" SIZES "data type = 2\ninterleave = bil\n"

static void write_pair(const char *header, size_t bytes)
{
    static const char zeros[7 * 6 * 4 * 8];
    write_text("cube.hdr", header);
    write_file("cube.img", zeros, bytes);
}

static Source *open_with(const char *keys)
{
    write_pair(CPLSPrintf(PLAIN "%s", keys), 336);
    return must_open("cube.hdr", NULL);
}

static void untidy_headers_read_alike(void **state)
{
    (void)state;
    static const char *const headers[] = {
        "\xEF\xBB\xBF"
        "ENVI\r\nsamples = 7\r\nlines = 6\r\nbands = 4\r\ndata type = 2\r\ninterleave = bil\r\nbyte order = "
        "1",
        "ENVI\rsamples=7\rlines=6\rbands=4\rdata type=2\rinterleave=bil\rbyte order=1\r\x1A",
        "\n\n; first\nenvi\n  SAMPLES\t= 7\n\n\tLines = 6\n BANDS = 4\nData  Type = 2\nINTERLEAVE = "
        "BIL\nByte_Order = 1\n",
        "ENVI\nsamples = 7.0\nlines = {6}\nbands = {\n4,}\ndata type = +2\ninterleave = { bil "
        "}\nbyte\xC2\xA0order = 1",
        PLAIN "; see {notes\n# and = {these\nbyte order = 1 ; big\n",
        PLAIN "description = {caf\xE9\nbyte order = 0\nmode = {a}\n}\nbyte order = 1\n",
        PLAIN "description = {smile :-{ }\nbyte order = 1\nband names = {a,\n; b}\nb, c, d}\n",
        PLAIN "description =\n{x} byte order = 1\nbyte order = 1\ninterleave = BIL\nsensor =\n",
        PLAIN "byte order = 1\nmajor frame offsets = {0, 0}\nfile compression = 0\n",
    };
    uint64_t seed = 1;
    const Truth truth = make_truth(6, 7, 4, TYPE_INT16, &seed);
    write_envi("cube.hdr", "cube.img", &truth, (EnviStyle){.interleave = INTERLEAVE_BIL, .big_endian = true});
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        write_text("cube.hdr", headers[i]);
        assert_reads("cube.hdr", NULL, &truth, &seed);
        assert_reads("cube.img", NULL, &truth, &seed);
    }
    char *text = malloc(6 * MIB);
    memset(text, 'x', 6 * MIB);
    memcpy(text, PLAIN "history = {", sizeof PLAIN + 10);
    snprintf(text + 5 * MIB, MIB, "}\nbyte order = 1\n");
    write_text("cube.hdr", text);
    assert_reads("cube.hdr", NULL, &truth, &seed);
    free(text);
    free(truth.values);
}

static void a_doubtful_layout_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ENVI\n" SIZES "interleave = bil\n", "cube.hdr: 'data type' is missing"},
        {"ENVI\n" SIZES "data type = 2\n", "'interleave' is missing"},
        {"ENVI\n" SIZES "data type = 2\ninterleave = bli\n", "cube.hdr:6: 'interleave' is 'bli'"},
        {"ENVI\n" SIZES "data type = 6\ninterleave = bil\n", "complex"},
        {"ENVI\n" SIZES "data type = 7\ninterleave = bil\n", "not a type of number"},
        {"ENVI\nsamples = 7\nlines = 4294967302\n", "'lines' is '4294967302'"},
        {"ENVI\nsamples = 7.5\n", "whole number"},
        {"ENVI\nsamples = 1,007\n", "whole number"},
        {"ENVI\nsamples = 0\n", "from 1"},
        {"ENVI\nsamples = 7\nlines = 6\nbands = 16385\n", "to 16384"},
        {"ENVI\nsamples = 2e9\nlines = 2e9\nbands = 1\ndata type = 1\n", "past the limit"},
        {PLAIN "byte order = big\n", "'byte order' is 'big'"},
        {PLAIN "byte order =\n", "'byte order' is ''"},
        {PLAIN "byte order: 1\n", "cube.hdr:7: 'byte order' has no ="},
        {PLAIN "\nlines = 5\n", "cube.hdr:3: 'lines' has another value on line 8"},
        {PLAIN "description = {open\nbyte order = 1\nbbl = {1,1,1,1}\n", "cube.hdr:7: the { after"},
        {PLAIN "header offset = 4294967296\n", "describes 4294967632"},
        {PLAIN "header offset = -1\n", "'header offset'"},
        {PLAIN "minor frame offsets = {2, 0}\n", "'minor frame offsets'"},
        {PLAIN "major frame offsets = {0, 10}\n", "'major frame offsets'"},
        {PLAIN "file type = TIFF\n", "not raw data"},
        {"\xFF\xFE"
         "EN",
         "UTF-16"},
        {SIZES, "the word ENVI"},
        {"", "the word ENVI"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_pair(cases[i][0], 336);
        assert_refused("cube.hdr", NULL, STATUS_FILE, cases[i][1]);
    }
    assert_int_equal(truncate("cube.hdr", 33 * MIB), 0);
    assert_refused("cube.hdr", NULL, STATUS_FILE, "32 MiB");
}

static void sizes_are_compared(void **state)
{
    (void)state;
    write_pair(PLAIN, 280);
    assert_refused("cube.hdr", NULL, STATUS_FILE, "cube.img: has 280 bytes, but cube.hdr describes 336");
    static const char small[] = "ENVI\nsamples = 7\nlines = 6\nbands = 1\ndata type = 1\n";
    // These have room for another sample, another line, and a wider type.
    static const size_t too_long[] = {48, 49, 84};
    for (size_t i = 0; i < COUNT_OF(too_long); i++) {
        write_pair(small, too_long[i]);
        assert_refused("cube.hdr", NULL, STATUS_FILE, "correct the header's");
    }
    write_pair(small, 47);
    Source *source = must_open("cube.hdr", NULL);
    assert_int_equal(source->cube.warning_count, 1);
    assert_contains(source->cube.warnings[0], "has 47 bytes, but cube.hdr describes 42");
    source->close(source);
}

static void ignore_values(void **state)
{
    (void)state;
    static const struct {
        int type;
        const char *text;
        long double value;
    } cases[] = {
        {2, "{-9999}", -9999},
        {2, "{0, 0, 0, 0}", 0},
        {5, "0.1", 0.1},
        {5, "-1.79769313486232e+308", -DBL_MAX},
        {15, "18446744073709551615", UINT64_MAX},
        {14, "-9223372036854775807", -INT64_MAX},
        {4, "NaN", NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_pair(CPLSPrintf("ENVI\n" SIZES "interleave = bip\ndata type = %d\ndata ignore value = %s",
                              cases[i].type, cases[i].text),
                   cases[i].type == 2   ? 336
                   : cases[i].type == 4 ? 672
                                        : 1344);
        Source *source = must_open("cube.hdr", NULL);
        assert_true(isnan(cases[i].value) ? isnan(sole_fill(&source->cube))
                                          : sole_fill(&source->cube) == cases[i].value);
        assert_null(source->cube.unusable.nodata);
        source->close(source);
    }
}

static void wavelengths_are_in_nanometres(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "wavelength = {400, 500,\n 1000, ; note\n 2000,}",
        "wavelength = {0.4 0.5 1 2}",
        "wavelength units = Unknown\nwavelength = {0.4, 0.5, 1, 2}",
        "wavelength units = \xB5m\nwavelength = {0.4, 0.5, 1, 2}",
        "wavelength units = Wavenumber\nwavelength = {25000, 20000, 10000, 5000}",
        "wavelength units = Meters\nwavelength = {4e-7, 5e-7, 1e-6, 2e-6}",
    };
    const double expected[] = {400, 500, 1000, 2000};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Source *source = open_with(cases[i]);
        assert_memory_equal(source->cube.wavelengths, expected, sizeof expected);
        source->close(source);
    }
}

static void lists_are_read(void **state)
{
    (void)state;
    Source *source = open_with("bbl = {1, 0, 1.0, 1}\ndata gain values = {1, 2, 0.5, 4}\n"
                               "data offset values = {5, 0, 0, -1}\nreflectance scale factor = 1e4\n");
    assert_memory_equal(source->cube.good, ((bool[]){true, false, true, true}), 4);
    assert_memory_equal(source->cube.gains, ((double[]){1, 2, 0.5, 4}), 32);
    assert_memory_equal(source->cube.offsets, ((double[]){5, 0, 0, -1}), 32);
    assert_true(source->cube.scale_factor == 10000);
    source->close(source);
}

static void bad_metadata_fails_only_its_users(void **state)
{
    (void)state;
    Source *source =
        open_with("data ignore value = abc\nwavelength = {0,4, 0,5, 1,0, 2,0}\nbbl = {1, 2, 1, 1}\n"
                  "data gain values = {1, 1, 1, 1}\nreflectance scale factor = 0\n");
    const Cube *cube = &source->cube;
    assert_contains(cube->unusable.nodata, "cube.hdr:7: 'data ignore value' has 'abc'");
    assert_contains(cube->unusable.wavelengths, "has 8 values; it must have 4");
    assert_contains(cube->unusable.good, "cube.hdr:9: the bad band list (bbl) has 2");
    assert_contains(cube->unusable.scaling, "'reflectance scale factor' is 0");
    assert_true(isnan(sole_fill(cube)) && !cube->wavelengths && !cube->good && !cube->gains);
    source->close(source);
}

static void map_info_reaches_gdal(void **state)
{
    (void)state;
    Source *source = open_with("  MAP INFO = {UTM, 1, 1, 353000,\r\n 3813000, 15, 15, 11, North, WGS-84}\n");
    Georeference place;
    Arena arena = {0};
    Error error = {0};
    assert_ok(source_georeference(source, &place, &arena, &error), &error);
    assert_true(place.has_transform && place.transform[0] == 353000 && place.transform[3] == 3813000 &&
                place.transform[5] == -15);
    assert_contains(place.wkt, "\"central_meridian\",-117");
    source->close(source);
    source = open_with("");
    assert_ok(source_georeference(source, &place, &arena, &error), &error);
    assert_true(!place.has_transform && !place.wkt);
    source->close(source);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(untidy_headers_read_alike),
        SCRATCH_TEST(a_doubtful_layout_is_refused),
        SCRATCH_TEST(sizes_are_compared),
        SCRATCH_TEST(ignore_values),
        SCRATCH_TEST(wavelengths_are_in_nanometres),
        SCRATCH_TEST(lists_are_read),
        SCRATCH_TEST(bad_metadata_fails_only_its_users),
        SCRATCH_TEST(map_info_reaches_gdal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
