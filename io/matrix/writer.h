// What output.c asks of each format. It calls these in the C locale, and finds write errors afterwards.
#pragma once

#include "base/arena.h"
#include "core/gas.h"
#include "io/common/record.h"
#include "io/picture/thumbnail.h"

#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "binary formats are written from memory as it is");

// A file of matrices while it is written.
typedef struct {
    const char *path;
    FILE *file;
    FILE *header; // ENVI only
    const Heading *heading;
    int64_t group;              // how many have been added
    const Estimate *estimate;   // during `add`
    const Diagnosis *diagnosis; // likewise
    const Facts *facts;         // during `finish`
    RunRecord record;           // likewise
    const Sums *sums;           // likewise, or NULL
    const Thumbnail *scores;    // likewise, or NULL
    const PlumeSummary *plume;  // in place of the heading and the matrices
    Arena *arena;               // lasts until the output is closed
    void *state;                // the format's own
} MatrixFile;

typedef struct {
    bool (*begin)(MatrixFile *out, Error *error); // may be NULL
    void (*add)(MatrixFile *out);
    void (*finish)(MatrixFile *out); // may be NULL
} MatrixWriter;

extern const MatrixWriter envi_writer, npy_writer, csv_writer, json_writer, html_writer, png_writer;

// Each writes a whole file.
void json_write_plume(MatrixFile *out);
void html_write_plume(MatrixFile *out);

// These write the parts of the JSON result that the report shares. The first two open an object, and
// json_put_facts closes it.
void json_put_heading(FILE *file, const Heading *heading);
void json_put_plume(FILE *file, const PlumeSummary *plume);
void json_put_class_name(FILE *file, const Heading *heading, int64_t label); // if it has one
void json_put_facts(const MatrixFile *out);
void json_put_failure(FILE *file, const char *input, const Error *failure); // a whole line
