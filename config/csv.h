// Splits text into rows of cells, as spreadsheets save them.
#pragma once

#include "base/paths.h"

typedef struct {
    char *next; // text whose every line ends in \n; the cells are cut out of it in place
    int64_t line;
    char separator;
} CsvReader;

typedef struct CsvRow {
    Paths cells;    // without quotes or outer blanks; none at the end of the text
    int64_t line;   // from 1
    bool misquoted; // a quote was left open, or had text after it
} CsvRow;

// The separator is the first comma, semicolon or tab of the first row, unless a line such as sep=; names it.
CsvReader csv_reader(char *text);
// Passes over rows that are empty.
bool csv_read_row(CsvReader *reader, CsvRow *row, Arena *arena, Error *error);
