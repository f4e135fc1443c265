// Which files are read for a path, and what they are called.
#include "tests/read/fixtures.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char pixels[] = "abcdefghijklmnopqrstuvwx";
static const Truth cube = {2, 3, 4, TYPE_UINT8, pixels};

static void write_cube(const char *header, const char *data)
{
    write_envi(header, data, &cube, (EnviStyle){.gzip = strstr(data, ".gz")});
}

static void assert_pair(const char *path, const char *header, const char *data, const char *name)
{
    Source *source = must_open(path, NULL);
    SourceNames names;
    Arena arena = {0};
    Error error = {0};
    assert_ok(source_names(path, &names, &arena, &error), &error);
    assert_true(source->cube.file_count == 2 && names.file_count == 2);
    for (int i = 0; i < 2; i++) {
        assert_string_equal(source->cube.files[i], i ? header : data);
        assert_string_equal(names.files[i], i ? header : data);
    }
    assert_string_equal(source->cube.name, name);
    assert_string_equal(names.name, name);
    arena_free(&arena);
    source->close(source);
}

static void usual_namings(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"a.hdr", "a", "a"},        {"b.hdr", "b.img", "b"},        {"c.img.hdr", "c.img", "c"},
        {"D.HDR", "D.BIL", "D"},    {"e.Hdr", "e.Raw", "e"},        {"f_v1.2.hdr", "f_v1.2", "f_v1.2"},
        {"g.hdr", "g.img.gz", "g"}, {"h.dat.hdr", "h.dat.gz", "h"}, {"in.d/i j.hdr", "in.d/i j", "i j"},
        {"k.hdr", "k.hyspex", "k"},
    };
    assert_int_equal(mkdir("in.d", 0700) | mkdir("b", 0700), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_cube(cases[i][0], cases[i][1]);
        assert_pair(cases[i][0], cases[i][0], cases[i][1], cases[i][2]);
        assert_pair(cases[i][1], cases[i][0], cases[i][1], cases[i][2]);
    }
}

static void neighbours_are_not_data(void **state)
{
    (void)state;
    write_cube("cube.bin.hdr", "cube.bin");
    write_cube("cube.hdr", "cube.img");
    write_text("cube.png", pixels);
    write_text("cube.txt", "some notes on the flight line");
    assert_pair("cube.hdr", "cube.hdr", "cube.img", "cube");
    assert_refused("cube.png", NULL, STATUS_FILE, "cube.png");
    assert_refused("cube.txt", NULL, STATUS_FILE, "belong together");

    assert_int_equal(unlink("cube.img"), 0);
    write_text("cube.bin.hdr", "ENVI\ndescription = {Band covariance matrix of cube.hdr}\n");
    assert_refused("cube.hdr", NULL, STATUS_FILE, "no data file");
}

static void the_named_header_wins(void **state)
{
    (void)state;
    write_cube("cube.hdr", "cube.img");
    write_cube("cube.img.hdr", "cube.img");
    assert_pair("cube.hdr", "cube.hdr", "cube.img", "cube");
    assert_pair("cube.img", "cube.img.hdr", "cube.img", "cube");
}

static void two_candidates_are_refused(void **state)
{
    (void)state;
    write_cube("cube.hdr", "cube.img");
    assert_int_equal(symlink("cube.img", "cube.raw"), 0);
    assert_pair("cube.hdr", "cube.hdr", "cube.img", "cube");
    write_cube("cube.hdr", "cube.DAT");
    assert_refused("cube.hdr", NULL, STATUS_FILE, "both cube.img and cube.DAT");
    assert_pair("cube.DAT", "cube.hdr", "cube.DAT", "cube");
}

static void other_formats_stay_themselves(void **state)
{
    (void)state;
    static const char *const paths[] = {"cube.tif", "cube.img"};
    write_cube("cube.hdr", "elsewhere");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        GDALClose(create_tiff(paths[i], &cube, ""));
        Source *source = must_open(paths[i], NULL);
        assert_string_equal(source->cube.format, "GTiff");
        source->close(source);
    }
    assert_refused("cube.hdr", NULL, STATUS_FILE, "cube.img: is not raw data");

    uint64_t seed = 1;
    write_text("esri.hdr", "NROWS 2\nNCOLS 3\nNBANDS 4\nNBITS 8\nLAYOUT BSQ\n");
    write_text("esri.bsq", pixels);
    assert_reads("esri.bsq", NULL, &cube, &seed);

    char lookalike[] = "II*\0efghijklmnopqrstuvwx";
    const Truth raw = {2, 3, 4, TYPE_UINT8, lookalike};
    write_envi("cube.hdr", "cube.img", &raw, (EnviStyle){0});
    assert_reads("cube.img", NULL, &raw, &seed);
}

static void missing_files_are_named(void **state)
{
    (void)state;
    assert_refused("none.hdr", NULL, STATUS_FILE, "none.hdr: No such file");
    assert_refused("none.img", NULL, STATUS_FILE, "none.img: No such file");
    write_text("alone.img", pixels);
    assert_refused("alone.img", NULL, STATUS_FILE, "no ENVI header");
    assert_int_equal(mkfifo("pipe.img", 0600), 0);
    assert_refused("pipe.img", NULL, STATUS_FILE, "pipe");
    SourceNames names;
    Arena arena = {0};
    Error error = {0};
    assert_ok(source_names("some/none.img.hdr", &names, &arena, &error), &error);
    assert_string_equal(names.name, "none");
    arena_free(&arena);
}

static uint64_t fingerprint_of(const char *path)
{
    Source *source = must_open(path, NULL);
    uint64_t fingerprint = 0;
    Error error = {0};
    assert_ok(source_fingerprint(source, &fingerprint, &error), &error);
    source->close(source);
    return fingerprint;
}

static void fingerprints_follow_the_contents(void **state)
{
    (void)state;
    uint64_t seed = 2;
    const Truth truth = make_truth(101, 103, 17, TYPE_UINT8, &seed);
    write_envi("a.hdr", "a.img", &truth, (EnviStyle){0});
    write_envi("b.hdr", "b.img", &truth, (EnviStyle){0});
    assert_true(fingerprint_of("a.hdr") == fingerprint_of("b.img"));
    truth.values[truth_bytes(&truth) - 1] ^= 1;
    write_envi("b.hdr", "b.img", &truth, (EnviStyle){0});
    assert_true(fingerprint_of("a.hdr") != fingerprint_of("b.img"));
    free(truth.values);
}

int main(void)
{
    GDALAllRegister();
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(usual_namings),
        SCRATCH_TEST(neighbours_are_not_data),
        SCRATCH_TEST(the_named_header_wins),
        SCRATCH_TEST(two_candidates_are_refused),
        SCRATCH_TEST(other_formats_stay_themselves),
        SCRATCH_TEST(missing_files_are_named),
        SCRATCH_TEST(fingerprints_follow_the_contents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
