#include "io/spectrum/table.h"

#include "base/c_locale.h"
#include "base/numbers.h"
#include "io/common/file.h"
#include "io/spectrum/fields.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (32 * MIB)

typedef struct {
    Dialect dialect;
    TextTable *table;
    const char **lines;
    TextRow *rows, *first, *end; // the lines that have fields; those before `first` are titles
    bool numbered;               // a title that numbers the columns came before `rows`
    int64_t width;               // in fields, up to the last that holds a number in any row
    int64_t *places;             // the field of each column
    // These are the last lines with a decimal point, with a comma, and with a comma that must be decimal; or
    // 0.
    int64_t point_line, comma_line, sure_comma_line;
    Arena *arena;
    Error *error;
} TableParser;

#define REFUSE(parser, line, ...) REFUSE_LINE((parser)->error, (parser)->table->path, line, __VA_ARGS__)

void error_at_line(Error *error, const char *path, int64_t line, const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (line)
        error_set(error, STATUS_FILE, "%s:%" PRId64 ": %s", path, line, text);
    else
        error_set(error, STATUS_FILE, "%s: %s", path, text);
}

bool text_table_create(TextTable *table, int64_t rows, int64_t columns, Arena *arena, Error *error)
{
    table->rows = rows;
    table->column_count = columns;
    table->columns = arena_alloc(arena, columns, sizeof(TableColumn), error);
    TableCell *cells = arena_alloc(arena, rows * columns, sizeof *cells, error);
    if (!table->columns || !cells)
        return false;
    for (int64_t i = 0; i < columns; i++)
        table->columns[i] = (TableColumn){"", "", cells + i * rows};
    return true;
}

static bool split_lines(TableParser *parser, const char *source)
{
    int64_t most = 1;
    for (const char *at = source; *at; at++)
        most += *at == '\n' || *at == '\r';
    char *text = arena_format(parser->arena, parser->error, "%s", source);
    parser->lines = arena_alloc(parser->arena, most, sizeof *parser->lines, parser->error);
    parser->rows = parser->end = arena_alloc(parser->arena, most, sizeof(TextRow), parser->error);
    if (!text || !parser->lines || !parser->rows)
        return false;
    for (int64_t line = 1; *text; line++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        parser->lines[line - 1] = text;
        if (*text && !fields_split_row(text, parser->dialect, parser->end, parser->arena, parser->error))
            return false;
        if (parser->end->count)
            parser->end++->line = line;
        text = next;
    }
    return true;
}

static int64_t count_fields(const TextRow *row, FieldKind kind)
{
    int64_t count = 0;
    for (int64_t i = 0; i < row->count; i++)
        count += row->fields[i].kind == kind;
    return count;
}

static int64_t count_filled(const TextRow *row)
{
    return row->count - count_fields(row, FIELD_EMPTY);
}

// A rule of dashes or asterisks is a title, though each of its fields could be a gap.
static bool has_only_numbers(const TableParser *parser, const TextRow *row)
{
    const char *line = parser->lines[row->line - 1];
    return !count_fields(row, FIELD_TEXT) && line[strspn(line, BLANKS ",;*-")];
}

// Whether `row` has a number or a gap wherever `model` has a number.
static bool is_like(const TextRow *row, const TextRow *model)
{
    if (row->count != model->count || row->separator != model->separator)
        return false;
    bool like = count_fields(row, FIELD_NUMBER);
    for (int64_t i = 0; like && i < row->count; i++)
        like = model->fields[i].kind != FIELD_NUMBER || row->fields[i].kind != FIELD_TEXT;
    return like;
}

// This also holds for "~400" and "<0.1".
static bool starts_like_a_number(const char *text)
{
    while (*text && !strchr(DIGITS, *text) && !isalpha((unsigned char)*text))
        text++;
    return strspn(text, DIGITS);
}

// pandas calls nameless columns 0, 1 and so on, and leaves the title of its index empty.
static bool numbers_columns(const TextRow *row)
{
    bool numbers = row->count > 1 && row->fields[0].kind == FIELD_EMPTY && row->separator == ',';
    for (int64_t i = 1; numbers && i < row->count; i++)
        numbers = row->fields[i].kind == FIELD_NUMBER && row->fields[i].value == (double)(i - 1);
    return numbers;
}

// To drop a mistyped first value as a title would move every other one to the wrong band.
static bool is_mistyped_row(const TableParser *parser, const TextRow *title)
{
    const TextRow *first = parser->first;
    if (title->line != first->line - 1 || title->count != first->count ||
        count_filled(title) != count_filled(first))
        return false;
    int64_t start = 0;
    while (start + 1 < first->count && first->fields[start].kind != FIELD_NUMBER)
        start++;
    const char *text = title->fields[start].text;
    const bool follows_names = title > parser->rows && title[-1].count == title->count &&
                               strcasestr(title[-1].fields[start].text, "wavel");
    return starts_like_a_number(text) ||
           (follows_names && count_fields(title, FIELD_NUMBER) && strpbrk(text, DIGITS));
}

static bool find_first_row(TableParser *parser)
{
    parser->numbered = parser->end - parser->rows > 1 && numbers_columns(parser->rows);
    parser->rows += parser->numbered;
    TextRow *model = parser->rows;
    while (model < parser->end && !has_only_numbers(parser, model))
        model++;
    // Where every row has text, such as a band's name, the last one shows where the numbers are.
    if (model == parser->end && model > parser->rows && count_fields(model - 1, FIELD_NUMBER) > 1)
        model--;
    if (model == parser->end)
        return REFUSE(parser, model > parser->rows ? model[-1].line : 1,
                      "holds no row of numbers alone; give one value a line, or a wavelength and a value, "
                      "with no units or thousands separators");
    parser->first = model;
    while (parser->first > parser->rows && count_fields(model, FIELD_NUMBER) > 1 &&
           is_like(parser->first - 1, model))
        parser->first--;
    parser->table->titles = (Paths){parser->lines, parser->first->line - 1};
    if (parser->first > parser->rows && is_mistyped_row(parser, parser->first - 1))
        return REFUSE(parser, parser->first[-1].line,
                      "neither numbers nor a title; correct it, or start it with #");
    return true;
}

// A short row is refused, as nothing shows which of its fields is missing.
static bool check_rows_agree(const TableParser *parser)
{
    const TextRow *first = parser->first;
    const bool counts_tabs = !parser->dialect.tabs_align;
    for (const TextRow *row = first + 1; row < parser->end; row++) {
        const bool is_short = min64(row->count, first->count) < parser->width;
        const bool has_tabs = row->separator == '\t' || first->separator == '\t';
        const bool must_match = is_short || row->separator == ' ' || (has_tabs && counts_tabs);
        const bool other_kind =
            row->separator != first->separator && count_filled(row) != count_filled(first);
        if (other_kind || (must_match && row->count != first->count))
            return REFUSE(parser, row->line,
                          "its columns differ from those of line %" PRId64 "; give each line the same ones",
                          first->line);
    }
    return true;
}

// Tabs that were typed to align leave each row with the same number of values, but not in the same places.
static bool has_aligning_tabs(const TableParser *parser)
{
    const int64_t numbers = count_fields(parser->first, FIELD_NUMBER);
    bool same = parser->first->separator == '\t' && numbers < parser->table->column_count;
    for (const TextRow *row = parser->first; same && row < parser->end; row++)
        same = count_fields(row, FIELD_NUMBER) == numbers && count_fields(row, FIELD_EMPTY);
    return same;
}

// A column is a place at which some row has a number.
static bool find_columns(TableParser *parser)
{
    const TextRow *first = parser->first;
    for (const TextRow *row = first; row < parser->end; row++)
        for (int64_t i = parser->width; i < row->count; i++)
            if (row->fields[i].kind == FIELD_NUMBER)
                parser->width = i + 1;
    if (!check_rows_agree(parser))
        return false;
    parser->places = arena_alloc(parser->arena, parser->width, sizeof(int64_t), parser->error);
    int64_t columns = 0;
    for (int64_t i = 0; parser->places && i < parser->width; i++) {
        const TextRow *row = first;
        while (row < parser->end && row->fields[i].kind != FIELD_NUMBER)
            row++;
        if (row < parser->end)
            parser->places[columns++] = i;
    }
    if (parser->places && !columns)
        return REFUSE(parser, first->line, "has gaps, but no numbers; fill them in");
    return parser->places &&
           text_table_create(parser->table, parser->end - first, columns, parser->arena, parser->error);
}

// 1,234 may be a thousand and more, but 0,234 and 1,23 may not.
static bool may_group_thousands(const char *text)
{
    text += strspn(text, "+-");
    const size_t whole = strspn(text, DIGITS);
    if (*text == '0' || whole < 1 || whole > 3 || text[whole] != ',')
        return false;
    return strspn(text + whole + 1, DIGITS) == 3 && !text[whole + 4];
}

static bool fill_cell(TableParser *parser, const Field *field, int64_t line, TableCell *cell)
{
    *cell = (TableCell){field->value, line, strchr(field->text, '%')};
    if (field->kind == FIELD_TEXT || isinf(field->value))
        return REFUSE(parser, line, "\"%.40s\" is not a finite number; correct it", field->text);
    if (strchr(field->text, '.'))
        parser->point_line = line;
    if (strchr(field->text, ',')) {
        parser->comma_line = line;
        if (!may_group_thousands(field->text))
            parser->sure_comma_line = line;
    }
    if (parser->point_line && parser->comma_line)
        return REFUSE(parser, line,
                      "decimal points and commas are mixed; use points, and no thousands separators");
    return true;
}

static bool may_be_one_number(const char *line)
{
    line += strspn(line, BLANKS);
    line += *line == '-';
    const size_t whole = strspn(line, DIGITS);
    line += whole;
    if (!whole || *line != ',' || !strspn(line + 1, DIGITS))
        return false;
    line += 1 + strspn(line + 1, DIGITS "eE+-");
    return strchr("#", line[strspn(line, BLANKS "%")]);
}

static bool fill_cells(TableParser *parser)
{
    TextTable *table = parser->table;
    table->comma_in_doubt = table->column_count == 2 && !parser->numbered;
    for (int64_t i = 0; i < table->rows; i++) {
        const TextRow *row = &parser->first[i];
        table->comma_in_doubt &= may_be_one_number(parser->lines[row->line - 1]);
        for (int64_t j = 0; j < table->column_count; j++)
            if (!fill_cell(parser, &row->fields[parser->places[j]], row->line, &table->columns[j].cells[i]))
                return false;
    }
    if (parser->comma_line && !parser->sure_comma_line)
        return REFUSE(parser, parser->comma_line,
                      "the comma may mark decimals or thousands; use decimal points, and no thousands "
                      "separators");
    if (parser->first > parser->rows && parser->first[-1].separator == ',')
        table->comma_in_doubt &= count_filled(parser->first - 1) != 2;
    return true;
}

static bool name_rows(TableParser *parser)
{
    TextTable *table = parser->table;
    int64_t place = 0;
    while (place < parser->places[0] && parser->end[-1].fields[place].kind != FIELD_TEXT)
        place++;
    if (place == parser->places[0])
        return true;
    table->row_names = arena_alloc(parser->arena, table->rows, sizeof(char *), parser->error);
    for (int64_t i = 0; table->row_names && i < table->rows; i++)
        table->row_names[i] = parser->first[i].fields[place].text;
    return table->row_names;
}

// R gives no title to the names of its rows, which are text or the only field in quotes.
static bool lacks_corner(const TableParser *parser, const TextRow *names)
{
    const char *line = parser->lines[parser->first->line - 1];
    const bool quoted = *line == '"' && strchr(line + 1, '"') == strrchr(line, '"');
    const bool is_short = names->count + 1 == parser->width && parser->width == parser->first->count;
    return is_short && (quoted || parser->first->fields->kind == FIELD_TEXT);
}

// Returns "" for a column that has no title.
static const char *title_of(const TableParser *parser, const TextRow *titles, int64_t column)
{
    const int64_t place = parser->places[column] - lacks_corner(parser, titles);
    return titles->count && place >= 0 ? titles->fields[place].text : "";
}

// Whether the title on `line` has a field for each of the rows' own. Single blanks part names only in the
// last title, since any sentence above it could have the right number of words.
static bool split_names(const TableParser *parser, int64_t line, bool last, TextRow *names)
{
    const char own = parser->first->separator;
    const char separators[] = {(char)(own == ' ' ? '\t' : own), 0, ' '};
    for (int i = 0; i < (last ? 3 : 2); i++) {
        if (!fields_split_title(parser->lines[line - 1], separators[i], names, parser->arena, parser->error))
            return false;
        const bool lines_up = separators[i] == own && own != ' ' && names->count >= parser->width;
        const bool full = count_filled(parser->first) == parser->first->count;
        if (count_filled(names) && (lines_up || (full && names->count == parser->first->count) ||
                                    (last && lacks_corner(parser, names))))
            return true;
    }
    return false;
}

// ENVI's plots name each column on a line of its own, such as "Column 2: Kaolinite~~4".
static bool name_plot_column(const TableParser *parser, const char *title)
{
    char *name = NULL;
    const long column = strncmp(title, "Column ", 7) == 0 ? strtol(title + 7, &name, 10) : 0;
    if (column < 1 || column > parser->table->column_count || *name != ':')
        return false;
    name += 1 + strspn(name + 1, BLANKS);
    const char *copy = arena_format(parser->arena, parser->error, "%.*s", (int)strcspn(name, "~"), name);
    parser->table->columns[column - 1].name = copy ? copy : "";
    return true;
}

// The names are in the last title, unless one further up fits the columns and names the wavelengths. The last
// title may then hold the units.
static void name_columns(const TableParser *parser)
{
    TextTable *table = parser->table;
    TextRow names = {0}, units = {0};
    bool last = true;
    for (int64_t line = table->titles.count; line > 0; line--) {
        const char *title = parser->lines[line - 1];
        if (name_plot_column(parser, title)) {
            last = false;
            continue;
        }
        if (!title[strspn(title, BLANKS ",;#=-")])
            continue;
        TextRow row;
        const bool has_wavelength = table->column_count > 1 && strcasestr(title, "wavel");
        if ((last || has_wavelength) && split_names(parser, line, last, &row)) {
            units = names;
            names = row;
            table->names_line = line;
            if (has_wavelength)
                break;
        }
        last = false;
    }
    table->has_unused_names = count_filled(&names) > table->column_count;
    for (int64_t i = 0; names.count && i < table->column_count; i++) {
        table->columns[i].name = title_of(parser, &names, i);
        table->columns[i].unit = title_of(parser, &units, i);
    }
}

static bool parse(TableParser *parser, const char *text)
{
    if (!split_lines(parser, text) || !find_first_row(parser))
        return false;
    if (!find_columns(parser) || !fill_cells(parser))
        return false;
    name_columns(parser);
    return name_rows(parser) && parser->error->status == STATUS_OK;
}

bool text_table_parse(const char *text, const char *path, bool decimal_comma, TextTable *table, Arena *arena,
                      Error *error)
{
    const locale_t host = c_locale_enter();
    // A spreadsheet writes two tabs around an empty cell, but a person may type two to align a column.
    *table = (TextTable){.path = path};
    Error problem = {0};
    TableParser parser = {{decimal_comma, false}, table, .arena = arena, .error = &problem};
    bool ok = parse(&parser, text);
    if (!ok || has_aligning_tabs(&parser)) {
        *table = (TextTable){.path = path};
        ok = parse(&(TableParser){{decimal_comma, true}, table, .arena = arena, .error = error}, text);
    }
    c_locale_leave(host);
    return ok;
}

// Reads at most MAX_FILE_BYTES. A local file may be a pipe, whose size is not known beforehand.
static bool read_bytes(const char *path, char *text, int64_t *size, Error *error)
{
    if (file_is_virtual(path)) {
        FileFacts facts;
        if (!file_require(path, &facts, error))
            return false;
        *size = min64(facts.size, MAX_FILE_BYTES);
        return file_read_once(path, 0, *size, text, error);
    }
    FILE *file = fopen(path, "rbe");
    *size = file ? (int64_t)fread(text, 1, MAX_FILE_BYTES, file) : 0;
    const bool ok = file && !ferror(file);
    if (!ok)
        error_at_line(error, path, 0, "cannot be read (%s); check the path", strerror(errno));
    if (file)
        fclose(file);
    return ok;
}

const char *text_table_load(const char *path, Arena *arena, Error *error)
{
    char *text = arena_alloc(arena, MAX_FILE_BYTES + 1, 1, error);
    int64_t size = 0;
    if (!text || !read_bytes(path, text, &size, error))
        return NULL;
    if (size == MAX_FILE_BYTES)
        error_at_line(error, path, 0, "is too large for spectra; give a text file under 32 MiB");
    else if ((int64_t)strlen(text) < size)
        error_at_line(error, path, 1, "is binary or UTF-16; save it as CSV or text in UTF-8");
    else
        return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
    return NULL;
}

bool text_table_read(const char *path, TextTable *table, Arena *arena, Error *error)
{
    const char *text = text_table_load(path, arena, error);
    return text && text_table_parse(text, path, false, table, arena, error);
}
