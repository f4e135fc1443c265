// Reads columns of numbers from a text file, as spreadsheets and spectral libraries save them.
#pragma once

#include "base/paths.h"

typedef struct {
    double value; // NaN for a gap
    int64_t line; // from 1; 0 if the table is not from text
    bool percent; // it had a % sign, and has been divided by 100
} TableCell;

typedef struct {
    const char *name, *unit; // from the title rows, or ""
    TableCell *cells;
} TableColumn;

typedef struct {
    const char *path;
    TableColumn *columns; // without those that hold no number
    int64_t column_count, rows;
    const char **row_names; // from the first column of text, or NULL
    Paths titles;           // the lines above the first row
    int64_t names_line;     // the title that names the columns, or 0
    bool has_unused_names;  // of columns that hold no number
    // Every row looks like 12,5: two whole numbers, as it was read, or one with a decimal comma.
    bool comma_in_doubt;
    int64_t cube_bands; // or 0; a bare array with just one axis of this length has its spectra along that
} TextTable;

bool text_table_read(const char *path, TextTable *table, Arena *arena, Error *error);

// These are the two steps of text_table_read, so that the text of a pipe can be parsed twice. With
// `decimal_comma`, no comma separates cells.
const char *text_table_load(const char *path, Arena *arena, Error *error);
bool text_table_parse(const char *text, const char *path, bool decimal_comma, TextTable *table, Arena *arena,
                      Error *error);

// Allocates nameless columns of zeros.
bool text_table_create(TextTable *table, int64_t rows, int64_t columns, Arena *arena, Error *error);

// Sets "PATH:LINE: ...", or "PATH: ..." for line 0, and returns false.
#define REFUSE_LINE(error, path, line, ...) (error_at_line(error, path, line, __VA_ARGS__), false)
void error_at_line(Error *error, const char *path, int64_t line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
