// ENVI and PNG are read back through GDAL; npy is compared with the bytes that numpy.save writes.
#include "base/numbers.h"
#include "tests/support.h"
#include "tests/write/folder.h"
#include "tests/write/results.h"

#include <gdal.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const inputs[] = {"a}\nbands = 9\n{\xff.hdr"};
static const int64_t source_bands[] = {4, 6};
static const bool live[] = {true, true};
static const double wavelengths[] = {400.02, 700}, means[][2] = {{1.25, -3}, {NAN, NAN}, {7, 8}};
static const double matrices[][4] = {{1, -1, -1, 1}, {NAN, NAN, NAN, NAN}, {1, 0, 0, 1}};
static const Estimate estimates[] = {
    {.id = 2, .count = 90, .mean = means[0], .covariance = matrices[0], .matrix = matrices[0]},
    {.id = 5, .count = 1, .mean = means[1], .covariance = matrices[1], .matrix = matrices[1]},
    {.id = 6, .count = 7, .mean = means[2], .covariance = matrices[2], .matrix = matrices[2]},
};

// 0 for no grouping.
static Heading heading_with(int64_t groups)
{
    return (Heading){inputs,
                     1,
                     2,
                     source_bands,
                     live,
                     wavelengths,
                     .ddof = 1,
                     .groups = max64(groups, 1),
                     .grouping = groups ? GROUPING_CLASSES : GROUPING_NONE};
}

static void assert_key(GDALDatasetH dataset, const char *key, const char *want)
{
    const char *found = GDALGetMetadataItem(dataset, key, "ENVI");
    assert_non_null(found);
    assert_string_equal(found, want);
}

static void envi_opens_in_gdal(void **state)
{
    (void)state;
    for (int groups = 0; groups <= 3; groups += 3) {
        const Heading heading = heading_with(groups);
        write_result("cov.bin", NULL, &heading, estimates, NULL);
        assert_folder_holds("cov.bin cov.bin.hdr");
        GDALDatasetH dataset = GDALOpen("cov.bin", GA_ReadOnly);
        assert_non_null(dataset);
        assert_int_equal(GDALGetRasterCount(dataset), heading.groups);
        double got[12];
        assert_int_equal(GDALDatasetRasterIO(dataset, GF_Read, 0, 0, 2, 2, got, 2, 2, GDT_Float64,
                                             (int)heading.groups, NULL, 0, 0, 0),
                         CE_None);
        assert_memory_equal(got, matrices, (size_t)heading.groups * sizeof matrices[0]);
        assert_key(dataset, "ddof", "1");
        assert_key(dataset, "source_bands", "{5, 7}");
        assert_key(dataset, "source_wavelength", "{400.02, 700}");
        assert_key(dataset, "mean", groups ? "{1.25, -3, nan, nan, 7, 8}" : "{1.25, -3}");
        assert_key(dataset, "pixel_count", groups ? "{90, 1, 7}" : "90");
        if (groups) {
            assert_key(dataset, "group_ids", "{2, 5, 6}");
            assert_string_equal(GDALGetDescription(GDALGetRasterBand(dataset, 2)), "class 5");
        }
        GDALClose(dataset);
    }
}

static void a_huge_header_stays_within_gdals_limits(void **state)
{
    (void)state;
    enum { BANDS = 24, GROUPS = 18000 };
    static const double matrix[BANDS * BANDS];
    static const int64_t bands[BANDS];
    static char path[20000];
    static Estimate groups[GROUPS];
    double mean[BANDS];
    memset(path, 'p', sizeof path - 1);
    for (int i = 0; i < BANDS; i++)
        mean[i] = -1.2345678901234567e-100;
    for (int i = 0; i < GROUPS; i++)
        groups[i] = (Estimate){.id = i + 1, .count = 9, .mean = mean, .matrix = matrix};
    const Heading heading = {(const char *[]){path}, 1, BANDS, bands, .grouping = GROUPING_COLUMNS,
                             .groups = GROUPS};
    write_result("cov.img", NULL, &heading, groups, NULL);
    GDALDatasetH dataset = GDALOpen("cov.img", GA_ReadOnly);
    assert_non_null(dataset);
    assert_string_equal(GDALGetDescription(GDALGetRasterBand(dataset, GROUPS)), "column 18000");
    int numbers = 0;
    for (int key = 0; key < 2; key++)
        for (const char *at = GDALGetMetadataItem(dataset, key ? "mean_2" : "mean", "ENVI"); at && *at; at++)
            numbers += *at == 'e';
    assert_int_equal(numbers, BANDS * GROUPS);
    GDALClose(dataset);
}

static void npy_is_what_numpy_saves(void **state)
{
    (void)state;
    static const char *const shapes[] = {"2, 2", "1, 2, 2", "2, 2, 2"};
    for (int groups = 0; groups < 3; groups++) {
        const Heading heading = heading_with(groups);
        write_result("cov.npy", NULL, &heading, estimates, NULL);
        char dictionary[100], want[128];
        snprintf(dictionary, sizeof dictionary, "{'descr': '<f8', 'fortran_order': False, 'shape': (%s), }",
                 shapes[groups]);
        snprintf(want, sizeof want, "%-117s\n", dictionary);
        size_t size;
        char *bytes = read_file("cov.npy", &size);
        assert_int_equal(size, 128 + (size_t)heading.groups * sizeof matrices[0]);
        assert_memory_equal(bytes, "\x93NUMPY\x01\x00\x76\x00", 10);
        assert_memory_equal(bytes + 10, want, 118);
        assert_memory_equal(bytes + 128, matrices, size - 128);
        free(bytes);
    }
}

static void a_failed_header_keeps_the_earlier_pair(void **state)
{
    (void)state;
    write_text("cov.bin", "data");
    write_text("cov.bin.hdr", "header");
    const Heading heading = heading_with(0);
    Error error = {0};
    limit_file_size(100);
    Output *output = output_open("cov.bin", NULL, &error);
    const bool ok = output && output_begin(output, &heading, &error) &&
                    output_add(output, estimates, NULL, &error) &&
                    output_finish(output, (OutputEnding){.facts = &some_facts}, &error);
    output_close(output);
    lift_file_size_limit();
    assert_false(ok);
    assert_contains(error.text, "cov.bin.hdr: cannot be written");
    assert_file_holds("cov.bin", "data");
    assert_file_holds("cov.bin.hdr", "header");
    assert_folder_holds("cov.bin cov.bin.hdr");
}

static const char *colour_at(GDALDatasetH dataset, int x, int y)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    uint8_t index;
    assert_int_equal(GDALRasterIO(band, GF_Read, x, y, 1, 1, &index, 1, 1, GDT_Byte, 0, 0), CE_None);
    const GDALColorEntry *c = GDALGetColorEntry(GDALGetRasterColorTable(band), index);
    if (abs(c->c1 - c->c3) > 50)
        return c->c1 > c->c3 ? "red" : "blue";
    return c->c2 > 240 ? "white" : c->c2 > 100 ? "grey" : "black";
}

static void png_shows_each_group(void **state)
{
    (void)state;
    const Diagnosis diagnoses[] = {
        {.correlation = matrices[0]}, {.correlation = matrices[1]}, {.correlation = matrices[2]}};
    Heading heading = heading_with(0);
    write_result("one.png", NULL, &heading, estimates, diagnoses);
    GDALDatasetH dataset = GDALOpen("one.png", GA_ReadOnly);
    assert_int_equal(GDALGetRasterXSize(dataset), 512);
    assert_int_equal(GDALGetRasterYSize(dataset), 512);
    assert_string_equal(colour_at(dataset, 255, 255), "red");
    assert_string_equal(colour_at(dataset, 256, 255), "blue");
    assert_string_equal(colour_at(dataset, 511, 511), "red");
    GDALClose(dataset);

    heading = heading_with(3);
    write_result("three.png", NULL, &heading, estimates, diagnoses);
    dataset = GDALOpen("three.png", GA_ReadOnly);
    assert_int_equal(GDALGetRasterYSize(dataset), 516);
    assert_string_equal(colour_at(dataset, 200, 10), "blue");
    assert_string_equal(colour_at(dataset, 258, 10), "black");
    assert_string_equal(colour_at(dataset, 515, 255), "grey");
    assert_string_equal(colour_at(dataset, 10, 515), "white");
    assert_string_equal(colour_at(dataset, 515, 515), "black");
    GDALClose(dataset);
}

static void pictures_have_a_size_limit(void **state)
{
    (void)state;
    const Heading heading = {.bands = 425, .grouping = GROUPING_COLUMNS, .groups = 2000};
    assert_refused("many.png", &heading,
                   "many.png: 2000 groups of 425 bands make a picture over 16384 pixels");
    assert_refused("many.html", &heading, "the limit is 100 MB (193 groups of 425 bands)");
    assert_folder_holds("");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(envi_opens_in_gdal),      IN_SCRATCH(a_huge_header_stays_within_gdals_limits),
        IN_SCRATCH(npy_is_what_numpy_saves), IN_SCRATCH(a_failed_header_keeps_the_earlier_pair),
        IN_SCRATCH(png_shows_each_group),    IN_SCRATCH(pictures_have_a_size_limit),
    };
    GDALAllRegister();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
