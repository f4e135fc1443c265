#include "tests/config/common.h"

#include <stdlib.h>
#include <string.h>

bool try_line(const char *line, Options *options, Command *command, Error *error)
{
    char *copy = strdup(line), *rest = NULL;
    const char *words[128];
    int count = 0;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    options_init(options);
    const bool ok =
        options_parse(options, command, count, words, error) && options_check(options, *command, error);
    free(copy);
    return ok;
}

Options accepted(const char *line)
{
    Options options;
    Command command;
    Error error = {0};
    if (!try_line(line, &options, &command, &error))
        fail_msg("%s: %s", line, error.text);
    return options;
}

void assert_accepted(const char *line)
{
    Options options = accepted(line);
    options_free(&options);
}

void assert_refused(const char *line, const char *message_part)
{
    Options options;
    Command command;
    Error error = {0};
    if (try_line(line, &options, &command, &error))
        fail_msg("%s: was accepted, in place of \"%s\"", line, message_part);
    options_free(&options);
    assert_contains(error.text, message_part);
    assert_int_equal(error.status, STATUS_OPTIONS);
}

char *printed_config(const Options *options)
{
    char *text = NULL;
    size_t size = 0;
    Error error = {0};
    FILE *stream = open_memstream(&text, &size);
    assert_ok(options_write_config(options, stream, &error), &error);
    assert_int_equal(fclose(stream), 0);
    return text;
}
