// What is written from the table: printed settings, help and the manual page.
#include "tests/config/common.h"

#include "config/table.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Saves the settings in another folder, and reads them from there.
static Options read_back(const Options *options)
{
    char *text = printed_config(options);
    assert_int_equal(mkdir("elsewhere", 0700), 0);
    write_text("elsewhere/saved.cfg", text);
    free(text);
    return accepted("-c elsewhere/saved.cfg");
}

static void values_read_back(void **state)
{
    (void)state;
    Options o =
        accepted("-o - -o /x --bands 1-9,12 --wavelengths 0.1-2500.0000000000005,1e-7-3 --lines 4-5 "
                 "--nodata -3.40282e38 --ddof 0 --scaled --shrinkage 0.30000000000000004 --shard 3/4 "
                 "--device gpu:2,0 --memory 1.0001M --gpu-memory 3T --noise lower --columns 2147483647");
    Options b = read_back(&o);
    assert_true(b.outputs.count == 2 && b.settings.bands.count == 2 && b.settings.wavelengths.count == 2);
    assert_string_equal(b.outputs.items[0], "-");
    assert_string_equal(b.outputs.items[1], "/x");
    assert_memory_equal(b.settings.bands.ranges, ((Range[]){{1, 9}, {12, 12}}), 2 * sizeof(Range));
    assert_memory_equal(b.settings.wavelengths.intervals,
                        ((Interval[]){{0.1, 2500.0000000000005}, {1e-7, 3}}), 2 * sizeof(Interval));
    assert_true(b.settings.lines.first == 4 && b.settings.lines.last == 5 && !b.settings.samples.first);
    assert_true(b.settings.nodata.fill.values[0] == -3.40282e38L &&
                b.settings.shrinkage == 0.30000000000000004);
    assert_true(b.settings.ddof == 0 && b.settings.scaled == TOGGLE_ON && b.settings.shard.index == 3 &&
                b.settings.shard.count == 4);
    assert_true(b.settings.device.kind == DEVICE_GPU && b.settings.device.gpu_count == 2 &&
                b.settings.device.gpus[0] == 2);
    assert_true(b.settings.memory == 1048680 && b.settings.gpu_memory == 3072 * GIB);
    assert_true(b.settings.noise == NOISE_LOWER && b.settings.columns == INT32_MAX);
    options_free(&o);
    options_free(&b);
}

static void any_path_reads_back(void **state)
{
    (void)state;
    assert_int_equal(mkdir("a \"b\\n", 0700) || chdir("a \"b\\n"), 0);
    char path[256] = "", *folder = getcwd(NULL, 0);
    for (int i = 1; i < 256; i++)
        path[i - 1] = (char)i;
    Error error = {0};
    Options o = accepted("");
    assert_ok(options_set(&o, "mask", path, &error), &error);
    Options b = read_back(&o);
    assert_string_equal(b.settings.mask, arena_format(&o.arena, &error, "%s/%s", folder, path));
    free(folder);
    options_free(&o);
    options_free(&b);
}

static void stated_defaults_are_the_real_ones(void **state)
{
    (void)state;
    Options o = accepted("");
    char *text = printed_config(&o);
    for (const Option *option = option_table; option->name; option++) {
        Error error = {0};
        if (option->initial)
            assert_ok(options_set(&o, option->name, option->initial, &error), &error);
    }
    memset(o.given, 0, sizeof o.given);
    char *stated = printed_config(&o);
    assert_string_equal(stated, text);
    assert_contains(text, "# ddof = 1;\n");
    free(text);
    free(stated);
    options_free(&o);
}

static void the_locale_does_not_matter(void **state)
{
    (void)state;
    // Turkish has a decimal comma, and a capital I that is not i.
    if (setenv("LOCPATH", BUILD_FOLDER "/tests/config", 1) || !setlocale(LC_ALL, "tr_TR"))
        skip();
    const locale_t host = duplocale(LC_GLOBAL_LOCALE);
    uselocale(host);
    write_text("run.cfg", "SHRINKAGE = 0.25; matrix = \"INVERSE\";");
    Options o = accepted("-c run.cfg --memory 1.5GIB --nodata -0.5");
    char *text = printed_config(&o);
    assert_ptr_equal(uselocale(LC_GLOBAL_LOCALE), host);
    assert_string_equal(localeconv()->decimal_point, ",");
    freelocale(host);
    setlocale(LC_ALL, "C");
    assert_true(o.settings.shrinkage == 0.25 && o.settings.memory == 1536 * MIB &&
                o.settings.nodata.fill.values[0] == -0.5);
    assert_contains(text, "shrinkage = 0.25;");
    free(text);
    options_free(&o);
}

static void help_shows_what_the_command_takes(void **state)
{
    (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    options_write_help(COMMAND_MERGE, true, stream);
    assert_int_equal(fclose(stream), 0);
    assert_contains(text, "Usage: hsicov merge PART.hcs... -o OUT\n");
    assert_contains(text, "  --partial ");
    assert_contains(text, "  --matrix covariance|correlation|inverse\n");
    assert_null(strstr(text, "--mask"));
    assert_null(strstr(text, "Components and detectors"));
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        assert_in_range(strcspn(line, "\n"), 0, 80);
    free(text);
}

static void the_docs_hold_the_table(void **state)
{
    (void)state;
    char *page = read_file(SOURCE_FOLDER "/docs/options.md", NULL);
    char *tables = read_file(BUILD_FOLDER "/option-tables.md", NULL);
    const bool current = strstr(page, tables);
    free(page);
    free(tables);
    if (!current)
        fail_msg("docs/options.md is out of date; paste in " BUILD_FOLDER "/option-tables.md");
}

static void the_examples_are_valid(void **state)
{
    (void)state;
    assert_int_equal(symlink(SOURCE_FOLDER "/data", "data"), 0);
    const char *const lines[] = {"-c data/example.cfg", "-c data/classes.cfg", "detect -c data/detect.cfg"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        Options o = accepted(lines[i]);
        assert_int_equal(o.inputs.count, 1);
        assert_int_equal(access(o.inputs.items[0], R_OK), 0);
        options_free(&o);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(values_read_back),
        SCRATCH_TEST(any_path_reads_back),
        SCRATCH_TEST(stated_defaults_are_the_real_ones),
        SCRATCH_TEST(the_locale_does_not_matter),
        cmocka_unit_test(help_shows_what_the_command_takes),
        cmocka_unit_test(the_docs_hold_the_table),
        SCRATCH_TEST(the_examples_are_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
