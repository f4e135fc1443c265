#include "io/spectrum/fields.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// These are the words of spreadsheets, R and Python for a value that is not there. `text` may go on after the
// field.
static bool is_missing(const char *text)
{
    static const char *const words[] = {"NA",    "N/A",   "null",   "None",    "#N/A",
                                        "#NUM!", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!"};
    const size_t length = strcspn(text, BLANKS ",;\"");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (length == strlen(words[i]) && !strncasecmp(text, words[i], length))
            return true;
    return false;
}

static char *trim(char *text, const char *unwanted)
{
    text += strspn(text, unwanted);
    for (size_t length = strlen(text); length && strchr(unwanted, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

static Field read_field(const char *text)
{
    char copy[128], *end;
    if (!*text)
        return (Field){text, FIELD_EMPTY, NAN};
    // USGS files have asterisks for a deleted value, and numpy prints a masked one as dashes.
    if (is_missing(text) || !text[strspn(text, "*-")])
        return (Field){text, FIELD_GAP, NAN};
    if (strlen(text) >= sizeof copy || strpbrk(text, "xX")) // strtod would take hexadecimal
        return (Field){text, FIELD_TEXT, NAN};
    stpcpy(copy, text);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    double value = strtod(copy, &end);
    if (end != copy && strcmp(end + strspn(end, " "), "%") == 0)
        value /= 100;
    else if (*end)
        return (Field){text, FIELD_TEXT, NAN};
    return (Field){text, isnan(value) ? FIELD_GAP : FIELD_NUMBER, value};
}

static bool separates(const char *at, char separator)
{
    if (!separator)
        return *at == '\t' || strncmp(at, "  ", 2) == 0;
    // A unit stays with what it follows: "25 %", "Wavelength (nm)".
    if (separator == ' ')
        return strchr(BLANKS, *at) && !(at[1] && strchr("%([", at[1]));
    return *at == separator;
}

static bool split(char *line, char separator, bool keep_empty, TextRow *row, Arena *arena, Error *error)
{
    int64_t most = 1;
    for (const char *at = line; *at; at++)
        most += separates(at, separator);
    *row = (TextRow){.fields = arena_alloc(arena, most, sizeof(Field), error), .separator = separator};
    for (bool more = row->fields; more;) {
        char *end = line;
        for (bool quoted = false; *end && (quoted || !separates(end, separator)); end++)
            quoted ^= *end == '"';
        more = *end;
        *end = '\0';
        const char *text = trim(line, BLANKS "\"'");
        if (*text || keep_empty)
            row->fields[row->count++] = read_field(text);
        line = end + 1;
    }
    return row->fields;
}

static void cut_comment(char *line)
{
    line += strspn(line, BLANKS);
    const bool remark = *line == ';' && !strchr(DIGITS "+-.\"", line[strspn(line, "; \t")]);
    if (remark || strchr("%!", *line) || !strncmp(line, "//", 2))
        *line = '\0';
    char *mark = strchr(line, '#');
    while (mark && is_missing(mark))
        mark = strchr(mark + 1, '#');
    if (mark)
        *mark = '\0';
}

// A comma separates fields only where nothing else does.
static char find_separator(const char *line, bool decimal_comma)
{
    bool quoted = false, comma = false, spaced_comma = false, tab = false, space = false;
    const char *start = line + strspn(line, BLANKS), *end = strchr(start, '\0');
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    for (const char *at = start; at < end; at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        if (*at == ';')
            return ';';
        comma |= *at == ',';
        spaced_comma |= *at == ',' && (at == start || strchr(BLANKS, at[-1]) || strchr(BLANKS, at[1]));
        tab |= *at == '\t';
        space |= *at == ' ' && strchr(DIGITS, at[-1]) && strchr(DIGITS "+-", at[strspn(at, " ")]);
    }
    if (comma && !decimal_comma && (spaced_comma || !(tab || space)))
        return ',';
    const bool one_field = start + strcspn(start, BLANKS) == end;
    return tab || (one_field && strchr(line, '\t')) ? '\t' : ' ';
}

bool fields_split_row(const char *line, Dialect dialect, TextRow *row, Arena *arena, Error *error)
{
    char *copy = arena_format(arena, error, "%s", line);
    if (!copy)
        return false;
    cut_comment(copy);
    const char separator = find_separator(copy, dialect.decimal_comma);
    const bool keep_empty = separator != ' ' && !(separator == '\t' && dialect.tabs_align);
    if (!split(copy, separator, keep_empty, row, arena, error))
        return false;
    for (int64_t i = 0; i < row->count; i++)
        if (row->fields[i].kind != FIELD_EMPTY)
            return true;
    row->count = 0;
    return true;
}

bool fields_split_title(const char *line, char separator, TextRow *row, Arena *arena, Error *error)
{
    char *copy = arena_format(arena, error, "%s", line + strspn(line, "#%!/ "));
    return copy && split(copy, separator, separator && separator != ' ', row, arena, error);
}
