// The readers of plain and gzipped ENVI data.
#include "tests/read/fixtures.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

// Replaces the truth with what GDAL reads.
static void ask_gdal(const char *path, const Truth *truth)
{
    static const char *const envi[] = {"ENVI", NULL};
    const int samples = (int)truth->samples, lines = (int)truth->lines;
    GDALDatasetH dataset = GDALOpenEx(path, GDAL_OF_RASTER, envi, NULL, NULL);
    assert_non_null(dataset);
    memset(truth->values, 0, truth_bytes(truth));
    assert_int_equal(GDALDatasetRasterIO(dataset, GF_Read, 0, 0, samples, lines, truth->values, samples,
                                         lines, gdal_type(truth->type), (int)truth->bands, NULL, 0, 0, 0),
                     CE_None);
    GDALClose(dataset);
}

static void random_cubes_agree_with_gdal(void **state)
{
    (void)state;
    static const int64_t limits[][3] = {{9, 9, 9}, {4, 3000, 5}, {5, 12, 400}, {300, 20, 12}};
    uint64_t seed = 3;
    for (SampleType type = TYPE_UINT8; type <= TYPE_FLOAT64; type++) {
        for (int i = 0; i < 24 && type != TYPE_INT8; i++) {
            const int64_t *limit = limits[i / 6];
            const int64_t lines = random_between(&seed, 1, limit[0]),
                          samples = random_between(&seed, 2, limit[1]);
            const Truth truth = make_truth(lines, samples, random_between(&seed, 1, limit[2]), type, &seed);
            EnviStyle style = {(Interleave)(i % 3), i % 2, false, random_between(&seed, 0, 1) * 131, NULL};
            write_envi("cube.hdr", "cube.img", &truth, style);
            style.gzip = true;
            write_envi("packed.hdr", "packed.gz", &truth, style);
            if (type != TYPE_INT64 && type != TYPE_UINT64) // which GDAL 3.6 cannot open
                ask_gdal("cube.img", &truth);
            assert_reads("cube.hdr", NULL, &truth, &seed);
            if (random_bits(&seed) % 2)
                assert_reads("packed.hdr", NULL, &truth, &seed);
            free(truth.values);
        }
    }
}

static void virtual_files(void **state)
{
    (void)state;
    uint64_t seed = 4;
    const Truth truth = make_truth(9, 11, 5, TYPE_FLOAT32, &seed);
    write_envi("cube.hdr", "cube.img", &truth, (EnviStyle){.interleave = INTERLEAVE_BIL});
    assert_int_equal(CPLCopyFile("/vsizip/all.zip/cube.hdr", "cube.hdr"), 0);
    assert_int_equal(CPLCopyFile("/vsizip/all.zip/cube.img", "cube.img"), 0);
    assert_reads("/vsizip/all.zip/cube.hdr", NULL, &truth, &seed);
    free(truth.values);
}

static void offsets_past_32_bits(void **state)
{
    (void)state;
    const int64_t offset = 5000000001, lines = 70000, samples = 40000, pixel = lines * samples - 1;
    const int64_t places[] = {lines * samples + pixel, 2 * pixel + 1, 2 * pixel + 1};
    for (Interleave interleave = INTERLEAVE_BSQ; interleave <= INTERLEAVE_BIP; interleave++) {
        write_text(
            "cube.hdr",
            CPLSPrintf("ENVI\nsamples = 40000\nlines = 70000\nbands = 2\ndata type = 12\nbyte order = 1\n"
                       "header offset = 5000000001\ninterleave = %s",
                       interleave_name(interleave)));
        const int file = open("cube.img", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        assert_int_equal(pwrite(file, "\x12\x34", 2, offset + 2 * places[interleave]), 2);
        assert_int_equal(close(file), 0);
        Source *source = must_open("cube.hdr", NULL);
        Error error = {0};
        const int64_t band = 1;
        uint16_t values[2] = {1, 1};
        Reader *reader = source->open_reader(source, &band, 1, &error);
        assert_ok(reader->read(reader, (Window){lines - 1, 1, samples - 2, 2}, values, &error), &error);
        assert_true(values[0] == 0 && values[1] == 0x1234);

        assert_int_equal(truncate("cube.img", offset), 0);
        assert_false(reader->read(reader, (Window){lines - 1, 1, samples - 2, 2}, values, &error));
        assert_contains(error.text, "cube.img: has no data");
        reader->close(reader);
        source->close(source);
    }
}

static Traffic cost_of(const char *path, int64_t lines, int64_t samples, int64_t band_step)
{
    Source *source = must_open(path, NULL);
    const Traffic start = traffic_since((Traffic){0});
    sweep(source, lines, samples, band_step);
    const Traffic cost = traffic_since(start);
    source->close(source);
    return cost;
}

static void reads_are_few_and_skip_what_they_can(void **state)
{
    (void)state;
    enum { SLACK = 4 }; // the measurement's own calls
    uint64_t seed = 5;
    const Truth truth = make_truth(64, 256, 40, TYPE_INT16, &seed);
    write_envi("bil.hdr", "bil.img", &truth, (EnviStyle){.interleave = INTERLEAVE_BIL});
    write_envi("bip.hdr", "bip.img", &truth, (EnviStyle){.interleave = INTERLEAVE_BIP});
    write_envi("bsq.hdr", "bsq.img", &truth, (EnviStyle){.interleave = INTERLEAVE_BSQ});
    assert_in_range(cost_of("bil.hdr", 16, 256, 1).calls, 4, 4 + SLACK);
    assert_in_range(cost_of("bip.hdr", 16, 256, 1).calls, 4, 4 + SLACK);
    assert_in_range(cost_of("bsq.hdr", 16, 256, 1).calls, 160, 160 + SLACK);
    assert_in_range(cost_of("bil.hdr", 64, 32, 1).calls, 8, 128); // of 20480 pieces
    assert_in_range(cost_of("bsq.hdr", 16, 256, 4).bytes, 1, truth_bytes(&truth) / 4 + KIB);
    assert_in_range(cost_of("bil.hdr", 16, 256, 20).bytes, 1, truth_bytes(&truth) / 20 + KIB);
    free(truth.values);
}

static void gzip_is_linear_with_halos_and_parts_of_lines(void **state)
{
    (void)state;
    uint64_t seed = 6;
    const Truth truth = make_truth(200, 120, 6, TYPE_INT16, &seed);
    const int64_t bands[] = {0, 2, 3, 5};
    for (Interleave interleave = INTERLEAVE_BSQ; interleave <= INTERLEAVE_BIP; interleave++) {
        write_envi(
            "cube.hdr", "cube.img", &truth,
            (EnviStyle){.interleave = interleave, .gzip = true, .more_keys = "file compression = 1\n"});
        Source *source = must_open("cube.hdr", NULL);
        assert_true(source->cube.sequential);
        Error error = {0};
        Reader *reader = source->open_reader(source, bands, 4, &error);
        const Traffic start = traffic_since((Traffic){0});
        for (int pass = 0; pass < 2; pass++)
            for (int64_t line = 0; line + 1 < truth.lines; line++)
                for (int64_t sample = 0; sample < truth.samples; sample += 40)
                    assert_window(reader, &source->cube, &truth, (Window){line, 2, sample, 40}, bands, 4);
        assert_in_range(traffic_since(start).bytes, 1, 4 * size_of("cube.img"));
        reader->close(reader);
        source->close(source);
    }
    free(truth.values);
}

// The last bytes of such a file are taken for its size, which may give it away before it is read.
static void assert_is_truncated(const char *path)
{
    Error error = {0};
    Source *source = source_open(path, NULL, &error);
    if (!source) {
        assert_contains(error.text, "truncated");
        return;
    }
    source->close(source);
    assert_read_fails(path, "truncated");
}

static void damaged_gzip_is_an_error(void **state)
{
    (void)state;
    uint64_t seed = 7;
    Truth truth = make_truth(40, 30, 6, TYPE_INT16, &seed);
    for (Interleave interleave = INTERLEAVE_BSQ; interleave <= INTERLEAVE_BIL; interleave++) {
        const EnviStyle style = {.interleave = interleave, .gzip = true};
        write_envi("cube.hdr", "cube.gz", &truth, style);
        size_t size = 0;
        char *bytes = read_file("cube.gz", &size);
        write_file("cube.gz", bytes, size / 2);
        assert_is_truncated("cube.hdr");
        write_file("cube.gz", bytes, size - 1);
        assert_is_truncated("cube.hdr");
        bytes[size - 6] ^= 1;
        write_file("cube.gz", bytes, size);
        assert_read_fails("cube.hdr", "incorrect data check");
        free(bytes);

        truth.lines--;
        write_envi("short.hdr", "cube.gz", &truth, style);
        truth.lines++;
        assert_read_fails("cube.hdr", "holds 14040 bytes once decompressed, but its header describes 14400");
    }
    free(truth.values);
}

static void gzip_members_and_trailing_bytes(void **state)
{
    (void)state;
    uint64_t seed = 8;
    Truth truth = make_truth(40, 30, 6, TYPE_UINT8, &seed);
    write_envi("cube.hdr", "plain", &truth, (EnviStyle){0});
    for (int64_t part = 0; part < 3; part++) {
        gzFile file = gzopen("cube.gz", "ab");
        assert_int_equal(gzwrite(file, truth.values + part * 2400, 2400), 2400);
        assert_int_equal(gzclose(file), Z_OK);
    }
    assert_reads("cube.hdr", NULL, &truth, &seed);

    write_envi("cube.hdr", "cube.gz", &truth, (EnviStyle){.gzip = true});
    truth.bands--;
    write_envi("cube.hdr", "plain", &truth, (EnviStyle){0});
    assert_refused("cube.hdr", NULL, STATUS_FILE, "holds more than the 6000 bytes");
    free(truth.values);
}

int main(void)
{
    GDALAllRegister();
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(random_cubes_agree_with_gdal),
        SCRATCH_TEST(virtual_files),
        SCRATCH_TEST(offsets_past_32_bits),
        SCRATCH_TEST(reads_are_few_and_skip_what_they_can),
        SCRATCH_TEST(gzip_is_linear_with_halos_and_parts_of_lines),
        SCRATCH_TEST(damaged_gzip_is_an_error),
        SCRATCH_TEST(gzip_members_and_trailing_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
