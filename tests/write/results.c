#include "tests/write/results.h"

#include "tests/support.h"

const Facts some_facts = {90, 10, "cpu", 600, 0.25, 0.5, 1.5, 4096, 0, 3, 0, 0, NULL};

void write_result(const char *path, const Printer *printer, const Heading *heading, const Estimate *estimates,
                  const Diagnosis *diagnoses)
{
    Error error = {0};
    Output *output = output_open(path, printer, &error);
    assert_ok(output && output_begin(output, heading, &error), &error);
    for (int64_t i = 0; i < heading->groups; i++)
        assert_ok(output_add(output, &estimates[i], diagnoses ? &diagnoses[i] : NULL, &error), &error);
    assert_ok(output_finish(output, (OutputEnding){.facts = &some_facts}, &error) &&
                  output_publish(output, &error),
              &error);
    output_close(output);
}

void assert_refused(const char *path, const Heading *heading, const char *part)
{
    Error error = {0};
    Output *output = output_open(path, NULL, &error);
    assert_ok(output, &error);
    assert_false(output_begin(output, heading, &error));
    assert_int_equal(error.status, STATUS_OPTIONS);
    assert_contains(error.text, part);
    output_close(output);
}
