// Reads the input as a .cfg file, as a list, and as a command line with a word on each line.
// Whatever is accepted must print as a file that reads back to the same text.
#include "config/options.h"
#include "config/list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_WORDS = 64 };

static bool read_list(Options *options, Error *error)
{
    JobTable table;
    const bool ok = options_read_list(options, COMMAND_DETECT, &table, error);
    for (int64_t row = 0; ok && row < table.row_count; row++) {
        Options job;
        job_options(&table, row, options, COMMAND_DETECT, &job, &(Error){0});
        options_free(&job);
    }
    return ok;
}

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void require_explained(bool ok, const Error *error)
{
    require(ok ? error->status == STATUS_OK : error->status == STATUS_OPTIONS && *error->text);
}

// Gives `option` a file in memory, and reads it.
static bool read_bytes(Options *options, const char *option, const void *bytes, size_t size)
{
    const int file = memfd_create("options", 0);
    require(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    Error error = {0};
    const bool ok = options_set(options, option, path, &error) &&
                    (strcmp(option, "list") != 0 || read_list(options, &error));
    require_explained(ok, &error);
    close(file);
    return ok;
}

static char *print(const Options *options)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    require(stream && options_write_config(options, stream, &(Error){0}) && !fclose(stream));
    return text;
}

static void require_round_trip(const Options *options, Command command)
{
    Error error = {0};
    require_explained(options_check(options, command, &error), &error);
    Options again;
    options_init(&again);
    char *first = print(options);
    require(read_bytes(&again, "config", first, strlen(first)));
    char *second = print(&again);
    require(strcmp(first, second) == 0);
    free(first);
    free(second);
    options_free(&again);
}

static void try_command_line(Options *options, const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    const char *words[MAX_WORDS];
    int count = 0;
    while (rest && count < MAX_WORDS)
        words[count++] = strsep(&rest, "\n");
    Command command;
    Error error = {0};
    const bool ok = options_parse(options, &command, count, words, &error);
    free(text);
    require_explained(ok, &error);
    if (ok)
        require_round_trip(options, command);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // The input can name files to read; keep it away from devices and pipes, which would block.
    if (memmem(data, size, "dev/", 4) || memmem(data, size, "proc/", 5))
        return 0;
    Options options;
    options_init(&options);
    if (read_bytes(&options, "config", data, size))
        require_round_trip(&options, COMMAND_COVARIANCE);
    options_free(&options);
    if (read_bytes(&options, "list", data, size))
        require_round_trip(&options, COMMAND_COVARIANCE);
    options_free(&options);
    try_command_line(&options, data, size);
    options_free(&options);
    return 0;
}
