// Splits one line of a table into its fields, and says what each holds.
#pragma once

#include "base/arena.h"

#define DIGITS "0123456789"
#define BLANKS " \t"

typedef enum { FIELD_EMPTY, FIELD_GAP, FIELD_NUMBER, FIELD_TEXT } FieldKind;

typedef struct {
    const char *text; // without quotes or outer blanks
    FieldKind kind;
    double value; // NaN unless it is a number
} Field;

typedef struct {
    Field *fields;
    int64_t count; // 0 for a blank line or a comment
    int64_t line;
    char separator; // a space stands for any run of blanks
} TextRow;

typedef struct {
    bool decimal_comma; // no comma separates fields
    bool tabs_align;    // a run of tabs is one separator, and holds no empty fields
} Dialect;

// Finds the line's own separator, and drops comments. Needs the C locale.
bool fields_split_row(const char *line, Dialect dialect, TextRow *row, Arena *arena, Error *error);

// Splits a title, which may be in a comment. A `separator` of 0 stands for a tab or two blanks, which lie
// between aligned names.
bool fields_split_title(const char *line, char separator, TextRow *row, Arena *arena, Error *error);
