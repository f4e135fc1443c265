// JSON, CSV and standard output, against text that is spelt out here.
#include "base/numbers.h"
#include "tests/support.h"
#include "tests/write/folder.h"
#include "tests/write/results.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SETTINGS "\"ddof\":1,\"noise\":\"none\",\"grouping\":\"%s\",\"scaled\":false,\"shrinkage\":0,"
#define FACTS                                                                                                \
    "\"version\":\"" HSICOV_VERSION "\",\"command\":\"\",\"settings\":{},\"warnings\":[],"                   \
    "\"count\":90,\"rejected\":10,\"device\":\"cpu\",\"bytes\":600,\"seconds\":{\"setup\":0.250000,"         \
    "\"stream\":0.500000,\"total\":1.500000},\"peak_bytes\":{\"host\":4096,\"gpu\":0}}\n"

static const char *const inputs[] = {"a.hdr", "b.hdr"};
static const int64_t source_bands[] = {4, 6};
static const bool live[] = {true, false};
static const double wavelengths[] = {400.5, 700}, mean[] = {1.25, NAN}, matrix[] = {2.5, NAN, -NAN, NAN};
static const Heading plain = {inputs, 1, 2, source_bands, live, wavelengths, .ddof = 1, .groups = 1};
static const Estimate estimate = {.count = 90, .mean = mean, .covariance = matrix, .matrix = matrix};

static void check_plain_texts(void)
{
    write_result("out.json", NULL, &plain, &estimate, NULL);
    write_result("out.CSV", NULL, &plain, &estimate, NULL);
    char want[1024];
    snprintf(
        want, sizeof want,
        "{\"format\":1,\"input\":\"a.hdr\"," SETTINGS "\"bands\":[5,7],\"dead_bands\":[7],"
        "\"wavelengths\":[400.5,700],\"mean\":[1.25,null],\"covariance\":[[2.5,null],[null,null]]," FACTS,
        "none");
    assert_file_holds("out.json", want);
    assert_file_holds("out.CSV", "2.5,nan\nnan,nan\n");
}

static void a_plain_result(void **state)
{
    (void)state;
    check_plain_texts();
    assert_folder_holds("out.CSV out.json");
}

static void a_host_with_decimal_commas_changes_nothing(void **state)
{
    write_text("comma.def",
               "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    // Its status is 1 when it only warns about the categories that are left out.
    assert_int_not_equal(system("localedef -c -i comma.def ./comma 2>/dev/null"), -1);
    setenv("LOCPATH", *state, 1);
    const bool available = setlocale(LC_NUMERIC, "comma");
    unsetenv("LOCPATH");
    if (!available)
        skip();
    check_plain_texts();
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
}

static void groups_inputs_and_components(void **state)
{
    (void)state;
    Heading heading = plain;
    heading.input_count = heading.groups = 2;
    heading.grouping = GROUPING_CLASSES;
    heading.matrix = MATRIX_INVERSE;
    heading.wavelengths = NULL;
    const Estimate groups[] = {
        {3, 40, mean, matrix, (double[]){1, 2, 2, 8}, 0, 0, NULL, NULL, NULL},
        {-9, 50, mean, matrix, (double[]){4, -0.0, 0, 5}, 1, 1, (double[]){2.5}, (double[]){1, 0}, NULL},
    };
    write_result("out.json", NULL, &heading, groups, NULL);
    write_result("out.csv", NULL, &heading, groups, NULL);
    char want[1024];
    snprintf(want, sizeof want,
             "{\"format\":1,\"input\":[\"a.hdr\",\"b.hdr\"]," SETTINGS
             "\"bands\":[5,7],\"dead_bands\":[7],\"wavelengths\":null,\"groups\":["
             "{\"id\":3,\"count\":40,\"mean\":[1.25,null],\"inverse\":[[1,2],[2,8]]},"
             "{\"id\":-9,\"count\":50,\"mean\":[1.25,null],\"inverse\":[[4,-0.0],[0,5]],"
             "\"eigenvalues\":[2.5],\"components\":[[1,0]]}]," FACTS,
             "classes");
    assert_file_holds("out.json", want);
    assert_file_holds("out.csv", "1,2\n2,8\n1,0\n");
}

enum { BANDS = 100, ENTRIES = BANDS * BANDS };

static void check_numbers(const char *text, const uint64_t *want)
{
    for (int i = 0; i < ENTRIES; i++) {
        char *end;
        const double value = strtod(text + strspn(text, "[],\n"), &end);
        assert_memory_equal(&value, &want[i], sizeof value);
        text = end;
    }
}

static bool collect(void *file, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

static void numbers_keep_their_bits_and_are_printed_at_the_end(void **state)
{
    static uint64_t bits[ENTRIES] = {0, 1, UINT64_C(1) << 63, 0x7fefffffffffffff, 0x0010000000000000};
    static double values[ENTRIES];
    static const int64_t bands[BANDS];
    static const bool none[BANDS];
    uint64_t seed = 1;
    for (int i = 5; i < ENTRIES; i++)
        bits[i] = random_bits(&seed) & ~(UINT64_C(1) << (52 + i % 11)); // never NaN
    memcpy(values, bits, sizeof values);
    const Heading heading = {inputs, 1, BANDS, bands, none, .groups = 1};
    const Estimate random = {.mean = values, .covariance = values, .matrix = values};

    char *text;
    size_t size;
    FILE *printed = open_memstream(&text, &size);
    Error error = {0};
    setenv("TMPDIR", *state, 1);
    Output *output = output_open("-", &(Printer){collect, printed}, &error);
    unsetenv("TMPDIR");
    assert_ok(output && output_begin(output, &heading, &error) && output_add(output, &random, NULL, &error) &&
                  output_finish(output, (OutputEnding){.facts = &some_facts}, &error),
              &error);
    assert_int_equal(ftell(printed), 0);
    assert_ok(output_publish(output, &error), &error);
    output_close(output);
    fclose(printed);
    assert_folder_holds("");
    assert_ptr_equal(strchr(text, '\n'), text + size - 1);
    check_numbers(strstr(text, "[["), bits);
    free(text);

    write_result("out.csv", NULL, &heading, &random, NULL);
    text = read_file("out.csv", NULL);
    check_numbers(text, bits);
    free(text);
}

static bool refuse(void *user, const char *bytes, size_t size)
{
    (void)user, (void)bytes, (void)size;
    return false;
}

static void a_failure_is_one_line_of_valid_text(void **state)
{
    (void)state;
    // Then a stray byte, an overlong slash, a surrogate, a code past U+10FFFF and a cut character.
    const char *path =
        "\"\\\n</\xc3\xa9\xf0\x9f\x8c\x8d\xe2\x80\xa8 \xff \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82";
    const Error failure = {STATUS_FILE, .text = "it is short"};
    Error error = {0};
    FILE *file = fopen("printed", "w");
    assert_ok(output_print_failure(&(Printer){collect, file}, path, &failure, &error), &error);
    fclose(file);
    assert_file_holds("printed",
                      "{\"format\":1,\"input\":\"\\\"\\\\\\u000a\\u003c/\xc3\xa9\xf0\x9f\x8c\x8d\\u2028 "
                      "\\ufffd \\ufffd\\ufffd \\ufffd\\ufffd\\ufffd \\ufffd\\ufffd\\ufffd\\ufffd "
                      "\\ufffd\\ufffd\",\"status\":1,\"error\":\"it is short\"}\n");
    assert_false(output_print_failure(&(Printer){refuse, NULL}, path, &failure, &error));
    assert_contains(error.text, "standard output: cannot be written");
}

static void an_incomplete_result_is_not_published(void **state)
{
    (void)state;
    Error error = {0};
    Output *output = output_open("out.json", NULL, &error);
    assert_ok(output && output_begin(output, &plain, &error), &error);
    assert_false(output_finish(output, (OutputEnding){.facts = &some_facts}, &error));
    assert_false(output_publish(output, &error));
    output_close(output);
    assert_folder_holds("");

    static const char *const unfit[] = {"out", "out.txt", "out.tif", "a.json/out", "-"};
    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        error = (Error){0};
        assert_null(output_open(unfit[i], NULL, &error));
        assert_int_equal(error.status, STATUS_OPTIONS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_plain_result),
        IN_SCRATCH(a_host_with_decimal_commas_changes_nothing),
        IN_SCRATCH(groups_inputs_and_components),
        IN_SCRATCH(numbers_keep_their_bits_and_are_printed_at_the_end),
        IN_SCRATCH(a_failure_is_one_line_of_valid_text),
        IN_SCRATCH(an_incomplete_result_is_not_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
