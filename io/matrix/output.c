#include "io/matrix/output.h"

#include "base/c_locale.h"
#include "base/numbers.h"
#include "io/common/staged.h"
#include "io/matrix/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct Output {
    Arena arena;
    const MatrixWriter *writer;
    Staged *data;
    Printer printer; // set for "-" only
    MatrixFile matrices;
    bool finished;
};

static const MatrixWriter *const writers[FORMAT_COUNT] = {
    [FORMAT_ENVI] = &envi_writer, [FORMAT_NPY] = &npy_writer,   [FORMAT_CSV] = &csv_writer,
    [FORMAT_JSON] = &json_writer, [FORMAT_HTML] = &html_writer, [FORMAT_PNG] = &png_writer};

static bool open_files(Output *output, const char *path, const Printer *printer, Error *error)
{
    output->writer = writers[format_of(path)];
    if (!output->writer)
        return FAIL(error, STATUS_OPTIONS,
                    "%s: not a format for matrices; use .bin, .img, .dat, .npy, .csv, .json, .html or .png",
                    path);
    if (!strcmp(path, "-")) {
        if (!printer || !printer->write)
            return FAIL(error, STATUS_OPTIONS, "-: there is no standard output here; name a .json file");
        output->printer = *printer;
    }
    output->data = output->printer.write ? staged_open_temporary(error) : staged_open(path, error);
    if (!output->data)
        return false;
    output->matrices.file = staged_file(output->data);
    if (output->writer == &envi_writer)
        output->matrices.header = staged_add_header(output->data, error);
    return output->writer != &envi_writer || output->matrices.header;
}

Output *output_open(const char *path, const Printer *printer, Error *error)
{
    Arena arena = {0};
    Output *output = arena_alloc(&arena, 1, sizeof *output, error);
    if (!output)
        return NULL;
    output->arena = arena;
    output->matrices.arena = &output->arena;
    output->matrices.path = arena_format(&output->arena, error, "%s", path);
    if (output->matrices.path && open_files(output, path, printer, error))
        return output;
    output_close(output);
    return NULL;
}

bool output_begin(Output *output, const Heading *heading, Error *error)
{
    if (heading->groups < 1)
        return FAIL(error, STATUS_FILE, "%s: there is no group to write; check the labels and the window",
                    output->matrices.path);
    output->matrices.heading = heading;
    const locale_t host = c_locale_enter();
    const bool ok = !output->writer->begin || output->writer->begin(&output->matrices, error);
    c_locale_leave(host);
    return ok;
}

static void write_in_c_locale(Output *output, void (*write)(MatrixFile *out))
{
    const locale_t host = c_locale_enter();
    if (write)
        write(&output->matrices);
    c_locale_leave(host);
}

// A file with another number of matrices than its header gives would be misread.
static bool miscounted(const Output *output, int64_t added, Error *error)
{
    return FAIL(error, STATUS_FILE, "%s: got %" PRId64 " matrices for %" PRId64 " groups; report this bug",
                output->matrices.path, added, output->matrices.heading->groups);
}

bool output_add(Output *output, const Estimate *estimate, const Diagnosis *diagnosis, Error *error)
{
    if (output->matrices.group == output->matrices.heading->groups)
        return miscounted(output, output->matrices.group + 1, error);
    output->matrices.estimate = estimate;
    output->matrices.diagnosis = diagnosis;
    write_in_c_locale(output, output->writer->add);
    output->matrices.group++;
    return staged_check(output->data, error);
}

static bool end_file(Output *output, void (*write)(MatrixFile *out), OutputEnding ending, Error *error)
{
    output->matrices.facts = ending.facts;
    output->matrices.sums = ending.sums;
    output->matrices.scores = ending.scores;
    Paths keys = {0};
    RunRecord *record = &output->matrices.record;
    if (!provenance_record(ending.facts->provenance, record, &output->arena, error) ||
        (output->matrices.header && !record_list_keys(record, &keys, &output->arena, error)))
        return false;
    write_in_c_locale(output, write);
    record_put_envi(output->matrices.header, keys);
    output->finished = staged_finish(output->data, output->printer.write ? TOGGLE_OFF : ending.sync, error);
    return output->finished;
}

bool output_finish(Output *output, OutputEnding ending, Error *error)
{
    if (output->matrices.group != output->matrices.heading->groups)
        return miscounted(output, output->matrices.group, error);
    return end_file(output, output->writer->finish, ending, error);
}

bool output_write_plume(Output *output, const PlumeSummary *plume, OutputEnding ending, Error *error)
{
    output->matrices.plume = plume;
    return end_file(output, output->writer == &html_writer ? html_write_plume : json_write_plume, ending,
                    error);
}

static bool print(const Printer *printer, const char *bytes, size_t size, Error *error)
{
    return printer->write(printer->user, bytes, size) ||
           FAIL(error, STATUS_FILE, "standard output: cannot be written; check where it leads");
}

static bool print_file(const Output *output, Error *error)
{
    char bytes[16 * KIB];
    const int64_t total = ftello(output->matrices.file);
    for (int64_t done = 0; done < total; done += (int64_t)sizeof bytes) {
        const int64_t size = min64(total - done, sizeof bytes);
        if (!staged_read_at(output->data, bytes, size, done, error))
            return false;
        if (!print(&output->printer, bytes, (size_t)size, error))
            return false;
    }
    return true;
}

bool output_publish(Output *output, Error *error)
{
    if (!output->finished)
        return FAIL(error, STATUS_FILE, "%s: is not complete, so it was not written", output->matrices.path);
    return output->printer.write ? print_file(output, error) : staged_publish(output->data, error);
}

void output_close(Output *output)
{
    if (!output)
        return;
    staged_close(output->data);
    arena_free(&output->arena);
}

bool output_print_failure(const Printer *printer, const char *input, const Error *failure, Error *error)
{
    char *line = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&line, &size);
    if (file)
        json_put_failure(file, input, failure);
    const bool written = file && fclose(file) == 0;
    const bool ok =
        written ? print(printer, line, size, error) : FAIL(error, STATUS_MEMORY, "%s: out of memory", input);
    free(line);
    return ok;
}
