// .cfg files and lists of inputs, as people type them.
#include "config/list.h"
#include "tests/config/common.h"

#include <sys/stat.h>

static void assert_paths(Paths paths, const char *const *expected, int64_t count)
{
    assert_int_equal(paths.count, count);
    for (int64_t i = 0; i < count; i++)
        assert_string_equal(paths.items[i], expected[i]);
}

static void spellings_mean_the_same(void **state)
{
    (void)state;
    const char *const texts[] = {
        "ddof = 0;\ngpu_memory = \"8G\";\nbands = \"2-4,7\";\nshrinkage = 1.0;\npool = true;\n",
        "\xEF\xBB\xBF"
        "ddof = 0\r\ngpu_memory = \"8G\"\r\nbands = \"2-4,7\"\r\nshrinkage = 1\r\npool = TRUE # end",
        "# old\rddof=0.0//a\rgpu-memory:\"8 gb\"\rbands=[\"2-4\",7]\rshrinkage=1e0\rpool=1\r",
        "DDOF\xC2\xA0= 0L; /* \"a\n data/*.hdr */ Gpu_Memory = \"8G\", bands = \"2-4,\" # b\n \"7\";"
        "shrinkage = 0x1; pool = \"true\"",
        "ddof = \"0\"; gpu_memory = [\"8G\"]; bands = (\"2-4\", 7); shrinkage = +1.; pool = true; // it's \"",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_text("run.cfg", texts[i]);
        Options o = accepted("-c run.cfg");
        assert_true(o.settings.ddof == 0 && o.settings.gpu_memory == 8 * GIB && o.settings.shrinkage == 1 &&
                    o.pool);
        assert_int_equal(o.settings.bands.count, 2);
        assert_memory_equal(o.settings.bands.ranges, ((Range[]){{2, 4}, {7, 7}}), 2 * sizeof(Range));
        assert_string_equal(o.config, "run.cfg");
        options_free(&o);
    }
}

static void numbers_keep_every_digit(void **state)
{
    (void)state;
    write_text("run.cfg", "nodata = 18446744073709551615; lines = [3, 90]; bands = 5; samples = 2");
    Options o = accepted("-c run.cfg");
    assert_true(o.settings.nodata.fill.values[0] == UINT64_MAX && o.settings.lines.first == 3 &&
                o.settings.lines.last == 90);
    assert_true(o.settings.bands.count == 1 && o.settings.bands.ranges[0].first == 5 &&
                o.settings.samples.last == 2);
    options_free(&o);
    write_text("run.cfg", "nodata = 0.1; shrinkage = 0.30000000000000004; variable = 007; mask = 1.50");
    o = accepted("-c run.cfg");
    assert_true(o.settings.nodata.fill.values[0] == 0.1L && o.settings.shrinkage == 0.30000000000000004);
    assert_string_equal(o.settings.variable, "007");
    assert_string_equal(o.settings.mask, "1.50");
    options_free(&o);
}

static void faults_give_their_line(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"doff = 0;", "unknown key doff; did you mean ddof?"},
        {"dark = 0;", "unknown key dark; hsicov --help lists"},
        {"memory = 8589934592;", "memory: \"8589934592\" is not a size"},
        {"threads = 4294967298;", "threads: \"4294967298\""},
        {"threads = 0x100000002;", "threads: \"0x100000002\""},
        {"threads = 1.5;", "whole number"},
        {"/* off\nddof = 0;", "comment is not closed"},
        {"/* off\nddof = 0; /* on */", "comment is not closed"},
        {"mask = \"a;\nexclude = \"b;", "quote is not closed"},
        {"mask = \"C:\\new\";", "backslash"},
        {"mask = \"C:\\data\\\";", "backslash"},
        {"mask = \"a\\x00b\";", "backslash"},
        {"mask = \xE2\x80\x9C"
         "a b\xE2\x80\x9D;",
         "curly quote"},
        {"mask = ddof = 0;", "the key before ddof has no value"},
        {"mask = 'a';", "straight double quotes"},
        {"memory = 64M;", "64M is not a number"},
        {"shrinkage = 0,5;", "a point for decimals"},
        {"bands = 1,2;", "lists in double quotes"},
        {"bands = [\"1\" \"2\"];", "comma is missing"},
        {"bands = \"1,2\" \"3,4\";", "comma is missing"},
        {"bands = [];", "bands: the value is empty"},
        {"bands = ([1], [2]);", "a list starts here"},
        {"[hsicov]", "a list starts here"},
        {"wavelengths = [400, 900];", "not a list of wavelength ranges"},
        {"mask = [\"a\", \"b\"];", "list of 2 values"},
        {"mask = \"\";", "mask: the value is empty"},
        {"mask \"a\";", "syntax error"},
        {"bands = [\"1\" 02];", "syntax error"},
        {"bands = [1, 2);", "syntax error"},
        {"scaled = false;", "set twice"},
        {"Scaled = false;", "Scaled is set twice"},
        {"run = { ddof = 0; };", "top level"},
        {"help = true;", "help is not a key"},
        {"config = \"b.cfg\";", "@include"},
        {"@include \".\"", ".: cannot be read"},
        {"@include \"missing.cfg\"", "missing.cfg: cannot be opened"},
        {"@include run.cfg", "names no file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "scaled = true; /* a\r\nb */\r\n%s", cases[i][0]);
        write_text("run.cfg", text);
        assert_refused("-c run.cfg", cases[i][1]);
        assert_refused("-c run.cfg", "run.cfg:3: ");
    }
}

static void unreadable_files(void **state)
{
    (void)state;
    write_file("wide.cfg", (char[]){'\xFF', '\xFE', 'a', 0, '=', 0, '1', 0}, 8);
    write_text("loop.cfg", "@include \"loop.cfg\"");
    write_text("empty.cfg", "");
    assert_refused("-c wide.cfg", "wide.cfg: is binary or UTF-16");
    assert_refused("-c loop.cfg", "does one include itself?");
    assert_refused("-c missing.cfg", "missing.cfg: cannot be opened");
    assert_refused("-c .", ".: cannot be read");
    assert_accepted("-c empty.cfg");
}

static void paths_are_relative_to_their_file(void **state)
{
    (void)state;
    assert_int_equal(mkdir("job", 0700) | mkdir("job/site", 0700), 0);
    write_text("job/site/all.cfg", "mask = \"m#1//x.hdr\";");
    write_text("job/run.cfg",
               "input = [\"a.hdr\", \"/b.hdr\", \"/vsizip/c.zip/c.hdr\"];\n"
               "@include \"site/all.cfg\"\noutput = (\"-\", \"{name}.bin\"); variable = \"v\";");
    Options o = accepted("-c job/run.cfg");
    assert_paths(o.inputs, (const char *[]){"job/a.hdr", "/b.hdr", "/vsizip/c.zip/c.hdr"}, 3);
    assert_paths(o.outputs, (const char *[]){"-", "job/{name}.bin"}, 2);
    assert_string_equal(o.settings.mask, "job/site/m#1//x.hdr");
    assert_string_equal(o.settings.variable, "v");
    options_free(&o);
}

static void flags_replace_the_file(void **state)
{
    (void)state;
    write_text("run.cfg", "input = [\"a\", \"b\"]; output = \"c\"; ddof = 0; pool = true; bands = \"1-3\";");
    Options o = accepted("--ddof 1 x -o y -c run.cfg -o z --no-pool --bands all");
    assert_paths(o.inputs, (const char *[]){"x"}, 1);
    assert_paths(o.outputs, (const char *[]){"y", "z"}, 2);
    assert_true(o.settings.ddof == 1 && !o.pool && !o.settings.bands.count);
    options_free(&o);
}

static void a_bad_file_changes_nothing(void **state)
{
    (void)state;
    write_text("run.cfg", "input = \"b\"; ddof = 0; threads = 0;");
    Options o = accepted("a");
    assert_false(options_set(&o, "config", "run.cfg", &(Error){0}));
    assert_paths(o.inputs, (const char *[]){"a"}, 1);
    assert_true(o.settings.ddof == 1 && !o.config);
    options_free(&o);
}

static void lists(void **state)
{
    (void)state;
    assert_int_equal(mkdir("job", 0700), 0);
    write_text("job/list.txt", "\xEF\xBB\xBFone two.hdr\r\n\r\n \t\n/three.hdr \rfour.hdr");
    Error error = {0};
    Options o = accepted("first --list job/list.txt");
    for (int call = 0; call < 2; call++) {
        assert_ok(options_read_list(&o, COMMAND_COVARIANCE, &(JobTable){0}, &error), &error);
        assert_paths(o.inputs, (const char *[]){"first", "job/one two.hdr", "/three.hdr", "job/four.hdr"}, 4);
    }
    options_free(&o);

    assert_non_null(freopen("job/list.txt", "r", stdin));
    o = accepted("--list -");
    assert_ok(options_read_list(&o, COMMAND_COVARIANCE, &(JobTable){0}, &error), &error);
    assert_paths(o.inputs, (const char *[]){"one two.hdr", "/three.hdr", "four.hdr"}, 3);
    options_free(&o);

    write_text("empty.txt", "\n");
    o = accepted("--list empty.txt");
    assert_false(options_read_list(&o, COMMAND_COVARIANCE, &(JobTable){0}, &error));
    assert_contains(error.text, "empty.txt: the list names no input");
    options_free(&o);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(spellings_mean_the_same),          SCRATCH_TEST(numbers_keep_every_digit),
        SCRATCH_TEST(faults_give_their_line),           SCRATCH_TEST(unreadable_files),
        SCRATCH_TEST(paths_are_relative_to_their_file), SCRATCH_TEST(flags_replace_the_file),
        SCRATCH_TEST(a_bad_file_changes_nothing),       SCRATCH_TEST(lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
