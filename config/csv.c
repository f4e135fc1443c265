#include "config/csv.h"

#include <string.h>

#define SEPARATORS ",;\t"

CsvReader csv_reader(char *text)
{
    if (strncmp(text, "sep=", 4) == 0 && text[4] && strchr(SEPARATORS "|", text[4]))
        return (CsvReader){strchr(text, '\n') + 1, 2, text[4]};
    const char *first = text + strspn(text, " \n");
    const char found = first[strcspn(first, SEPARATORS "\n")];
    return (CsvReader){text, 1, (char)(found && found != '\n' ? found : ',')};
}

// A cell may hold line ends. But a quote that is left open must not swallow the rows after it, so it counts
// only if its partner ends a cell.
static const char *closing_quote(const char *opening, char separator)
{
    const char *at = strchr(opening + 1, '"');
    while (at && at[1] == '"')
        at = strchr(at + 2, '"');
    const char *after = at ? at + 1 + strspn(at + 1, " ") : "";
    return *after == separator || *after == '\n' ? at : NULL;
}

// Returns the cell, and sets `last` if it ends its row.
static char *read_cell(CsvReader *reader, CsvRow *row, bool *last)
{
    const char ends[] = {reader->separator, '\n', '\0'};
    char *cell = reader->next + strspn(reader->next, reader->separator == '\t' ? " " : " \t");
    char *from = cell, *to = cell;
    const char *closing = *cell == '"' ? closing_quote(cell, reader->separator) : NULL;
    row->misquoted |= *cell == '"' && !closing;
    for (from += closing != NULL; closing && from < closing; from += 1 + (*from == '"')) {
        reader->line += *from == '\n';
        *to++ = *from;
    }
    from += strcspn(from, ends);
    if (!closing)
        to = from;
    *last = *from == '\n';
    reader->next = from + 1;
    while (to > cell && strchr(" \t\n", to[-1]))
        to--;
    *to = '\0';
    return cell + strspn(cell, " \t");
}

bool csv_read_row(CsvReader *reader, CsvRow *row, Arena *arena, Error *error)
{
    for (bool filled = false; !filled; reader->line++) {
        *row = (CsvRow){.line = reader->line};
        if (!*reader->next)
            return true;
        for (bool last = false; !last;) {
            const char *cell = read_cell(reader, row, &last);
            filled |= *cell != '\0';
            if (!paths_add(&row->cells, cell, arena, error))
                return false;
        }
    }
    return true;
}
