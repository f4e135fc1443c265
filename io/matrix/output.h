// Writes results in the format that a path's extension names, one group at a time.
#pragma once

#include "base/error.h"
#include "core/gas.h"
#include "io/common/format.h"
#include "io/picture/thumbnail.h"

#include <stddef.h>

// Takes what is meant for standard output, in pieces, as the library never prints.
typedef struct {
    bool (*write)(void *user, const char *bytes, size_t size);
    void *user;
} Printer;

typedef struct {
    const Facts *facts;
    const Sums *sums;        // or NULL; a report shows the pixels of each cube
    const Thumbnail *scores; // or NULL; a report shows them too
    Toggle sync;             // see staged_finish
} OutputEnding;

typedef struct Output Output;

// Call in this order, with output_add once for each group. Nothing is visible before output_publish, and
// memory does not grow with the groups' matrices. `heading` must last until output_finish.
Output *output_open(const char *path, const Printer *printer, Error *error); // finds an unwritable path
bool output_begin(Output *output, const Heading *heading, Error *error);
// `diagnosis` may be NULL unless the format is HTML or PNG.
bool output_add(Output *output, const Estimate *estimate, const Diagnosis *diagnosis, Error *error);
bool output_finish(Output *output, OutputEnding ending, Error *error);
bool output_publish(Output *output, Error *error);
void output_close(Output *output); // takes NULL

// For a map of gas, this takes the place of output_begin, output_add and output_finish. The format is JSON or
// HTML.
bool output_write_plume(Output *output, const PlumeSummary *plume, OutputEnding ending, Error *error);

// Prints the line of JSON for an input that failed.
bool output_print_failure(const Printer *printer, const char *input, const Error *failure, Error *error);
