#include "io/spectrum/layout.h"

#include "io/common/number_text.h"
#include "io/common/wavelengths.h"
#include "io/spectrum/fields.h"
#include "io/spectrum/titles.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// A label with no other words is hardly the name of a sample.
#define PLAIN_LABEL_WORDS " x r b band " WAVELENGTH_WORDS QUANTITY_WORDS

bool column_is_in_order(const TableColumn *column, int64_t rows)
{
    int64_t rises = 0, falls = 0;
    for (int64_t i = 1; i < rows; i++) {
        rises += column->cells[i].value > column->cells[i - 1].value;
        falls += column->cells[i].value < column->cells[i - 1].value;
    }
    return 10 * max64(rises, falls) >= 9 * (rows - 1);
}

bool column_numbers_bands(const TableColumn *column, int64_t rows)
{
    const TableCell *cells = column->cells;
    bool numbers = cells[0].value >= 0 && cells[0].value < 100; // no sensor starts below 100 nm
    for (int64_t i = 0; numbers && i < rows; i++)
        numbers = cells[i].value == floor(cells[i].value) && (i == 0 || cells[i].value > cells[i - 1].value);
    return numbers;
}

static bool has_named_wavelengths(const TextTable *table)
{
    for (int64_t i = 0; i < table->column_count; i++)
        if (title_names_wavelengths(table->columns[i].name))
            return true;
    return false;
}

static bool runs_along_rows(const TextTable *table)
{
    if (table->rows > 1 && table->column_count > 1 && has_named_wavelengths(table))
        return false;
    bool first_row_rises = true;
    for (int64_t i = 1; i < table->column_count; i++)
        first_row_rises &= table->columns[i].cells[0].value > table->columns[i - 1].cells[0].value;
    const bool is_library = min64(table->rows, table->column_count) > 3 && !first_row_rises;
    if (is_library && (table->rows == table->cube_bands) != (table->column_count == table->cube_bands))
        return table->column_count == table->cube_bands && !column_is_in_order(table->columns, table->rows);
    if (table->rows == 1 || table->column_count > max64(table->rows, 2))
        return true;
    // A library may have more spectra than wavelengths.
    return table->row_names && table->column_count > 3 && first_row_rises;
}

static bool transpose(const TextTable *table, TextTable *transposed, Arena *arena, Error *error)
{
    *transposed = (TextTable){.path = table->path, .titles = table->titles};
    transposed->row_names = arena_alloc(arena, table->column_count, sizeof *transposed->row_names, error);
    if (!transposed->row_names ||
        !text_table_create(transposed, table->column_count, table->rows, arena, error))
        return false;
    for (int64_t i = 0; table->row_names && i < table->rows; i++)
        transposed->columns[i].name = table->row_names[i];
    for (int64_t j = 0; j < table->column_count; j++) {
        transposed->row_names[j] = table->columns[j].name;
        for (int64_t i = 0; i < table->rows; i++)
            transposed->columns[i].cells[j] = table->columns[j].cells[i];
    }
    return true;
}

// Returns the number in a label that has a unit, or else the largest, as in B3_450.
static double number_in_label(const char *label)
{
    char text[64];
    double number = 0;
    if (wavelength_in_name(label, strchr(label, '\0'), &number))
        return number;
    snprintf(text, sizeof text, "%s", label);
    // The decimal mark may be a comma, or an underscore as in MATLAB's x450_5.
    char *point = text + strcspn(text, DIGITS);
    const bool after_x = point == text + 1 && strchr("xX", *text);
    point += strspn(point, DIGITS);
    if (*point == ',' || (*point == '_' && after_x))
        *point = '.';
    for (const char *at = text + strcspn(text, DIGITS); *at; at += strcspn(at, DIGITS))
        number = fmax(number, (double)number_parse(at, &at));
    return number;
}

// Reads wavelengths from the names of the rows that begin as the middle one does. Any other row, such as an
// id or a moisture, gets NaN. Returns false if the names hold no wavelengths, or only number the bands.
static bool read_labels(const TextTable *table, bool only_plain, double *wavelengths)
{
    if (!table->row_names)
        return false;
    const char *middle = table->row_names[table->rows / 2];
    const size_t stem = strcspn(middle, DIGITS);
    double least = INFINITY, most = 0;
    bool whole = true;
    for (int64_t i = 0; i < table->rows; i++) {
        const char *label = table->row_names[i];
        wavelengths[i] = NAN;
        if (strncmp(label, middle, stem) != 0 || !strspn(label + stem, DIGITS))
            continue;
        if (only_plain && !title_has_only(label, PLAIN_LABEL_WORDS))
            return false;
        wavelengths[i] = number_in_label(label);
        least = fmin(least, wavelengths[i]);
        most = fmax(most, wavelengths[i]);
        whole &= wavelengths[i] == floor(wavelengths[i]);
    }
    // No spectrum in nm starts under 100, or ends under 300.
    const bool numbers_them = whole && (least < 100 || most < 300);
    return least < most && !numbers_them;
}

// Whether a table whose titles look like wavelengths has its spectra in its columns after all.
static bool titles_name_spectra(const TextTable *table, const char *pick, const double *wavelengths)
{
    for (int64_t i = 0; i < table->column_count; i++) {
        const TableColumn *column = &table->columns[i];
        if (pick && strcasecmp(pick, column->name) == 0 && pick[strspn(pick, DIGITS)])
            return true;
        const bool may_be_wavelengths =
            i == 0 && column_is_in_order(column, table->rows) && !column_numbers_bands(column, table->rows);
        if (isnan(wavelengths[i]) && (may_be_wavelengths || title_names_wavelengths(column->name)))
            return true;
    }
    return false;
}

// Adds the wavelengths as the first column, and leaves out the rows that have none.
static bool add_wavelengths(TextTable *table, const double *wavelengths, Arena *arena, Error *error)
{
    const TextTable before = *table;
    if (!text_table_create(table, before.rows, before.column_count + 1, arena, error))
        return false;
    table->rows = 0;
    for (int64_t row = 0; row < before.rows; row++) {
        if (isnan(wavelengths[row]))
            continue;
        table->columns[0].cells[table->rows] =
            (TableCell){wavelengths[row], before.columns->cells[row].line, false};
        for (int64_t i = 0; i < before.column_count; i++)
            table->columns[i + 1].cells[table->rows] = before.columns[i].cells[row];
        table->rows++;
    }
    table->columns[0].name = "wl";
    for (int64_t i = 0; i < before.column_count; i++) {
        table->columns[i + 1].name = before.columns[i].name;
        table->columns[i + 1].unit = before.columns[i].unit;
    }
    return true;
}

// A .sig file of Spectra Vista has no titles for its columns, and nothing in it says that the last is in
// percent.
static void name_sig_columns(TextTable *table)
{
    static const char *const names[] = {"Wavelength (nm)", "Reference", "Target", "Reflectance (%)"};
    if (table->column_count != COUNT_OF(names) || !table->titles.count ||
        !strstr(table->titles.items[0], "Spectra Vista SIG Data"))
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table->columns[i] = (TableColumn){names[i], "", table->columns[i].cells};
    table->titles.count = 0;
}

bool table_arrange(TextTable *table, const char *pick, bool *labelled, Arena *arena, Error *error)
{
    name_sig_columns(table);
    TextTable transposed;
    double *wavelengths = arena_alloc(arena, max64(table->rows, table->column_count), sizeof(double), error);
    if (!wavelengths || !transpose(table, &transposed, arena, error))
        return false;
    // A table with titles such as X450 may have more spectra than wavelengths.
    const bool is_wide = runs_along_rows(table) || (read_labels(&transposed, true, wavelengths) &&
                                                    !titles_name_spectra(table, pick, wavelengths));
    if (is_wide)
        *table = transposed;
    *labelled = !has_named_wavelengths(table) && read_labels(table, !is_wide, wavelengths);
    return !*labelled || add_wavelengths(table, wavelengths, arena, error);
}
