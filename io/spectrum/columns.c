// Finds the wavelengths and the values among the columns of a table.
#include "io/spectrum/points.h"

#include "io/spectrum/layout.h"
#include "io/spectrum/titles.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define SHORTEST_ANGSTROMS 1000 // air is opaque well above this

// Columns with the highest role are the table's spectra.
typedef enum { ROLE_WAVELENGTH, ROLE_ABOUT_BANDS, ROLE_STATISTIC, ROLE_VALUE } ColumnRole;

// Rows cut from a gas's table of band, wavelength and absorption may start at any band. Unlike a second
// spectrum, an absorption is negative.
static bool lists_absorption_by_band(const TextTable *table)
{
    if (table->column_count != 3 || !column_is_in_order(&table->columns[1], table->rows))
        return false;
    double sum = 0;
    for (int64_t i = 0; i < table->rows; i++) {
        const double band = table->columns[0].cells[i].value, value = table->columns[2].cells[i].value;
        if (band != floor(band) || band >= table->columns[1].cells[i].value)
            return false;
        sum += is_deleted(value) ? 0 : value;
    }
    return sum < 0;
}

static bool is_in_another_title(const TextTable *table, int64_t index, const char *word)
{
    char list[64];
    snprintf(list, sizeof list, " %.*s ", (int)min64((int64_t)strspn(word, LETTERS), 60), word);
    for (int64_t i = 0; i < table->column_count; i++)
        if (i != index && title_has(table->columns[i].name, list))
            return true;
    return false;
}

// Tells whether a title only describes another column, as "Leaf max" beside "Leaf" does. "Glycine max" is a
// name of its own.
static bool only_describes(const TextTable *table, int64_t index, bool may_name_another)
{
    static const char known[] =
        WAVELENGTH_WORDS NUMBERING_WORDS ABOUT_BANDS_WORDS STATISTIC_WORDS QUANTITY_WORDS FILLER_WORDS;
    const char *word = table->columns[index].name;
    for (word += strcspn(word, LETTERS); *word; word += strcspn(word, LETTERS)) {
        const bool is_known = strspn(word, LETTERS) == 1 || word_is_listed(word, known);
        if (!is_known && !(may_name_another && is_in_another_title(table, index, word)))
            return false;
        word += strspn(word, LETTERS);
    }
    return true;
}

static ColumnRole find_role(const TextTable *table, int64_t index)
{
    const TableColumn *column = &table->columns[index];
    const bool is_centre =
        table->column_count > 2 && title_starts_with(column->name, " center* centre* central ");
    if (is_centre || title_names_wavelengths(column->name)) {
        // A name cannot outweigh a first column that is in order when this one is not.
        const bool first_is_better = index > 0 && column_is_in_order(table->columns, table->rows) &&
                                     !column_numbers_bands(table->columns, table->rows);
        if (table->column_count > 1 && (column_is_in_order(column, table->rows) || !first_is_better))
            return ROLE_WAVELENGTH;
        // The title of a single column may be any sentence.
        const bool is_plain =
            isalpha((unsigned char)*column->name) && !title_has(column->name, QUANTITY_WORDS);
        if (is_plain && column_is_in_order(column, table->rows))
            return ROLE_WAVELENGTH;
    }
    // One or two names may be only the words of a title.
    if (title_starts_with(column->name, " fwhm "))
        return ROLE_ABOUT_BANDS;
    if (table->column_count > 2 && title_has(column->name, ABOUT_BANDS_WORDS) &&
        only_describes(table, index, false))
        return ROLE_ABOUT_BANDS;
    const bool may_number =
        (index == 0 && table->column_count > 2) || title_starts_with(column->name, NUMBERING_WORDS);
    if (may_number && table->column_count > 1 && column_numbers_bands(column, table->rows))
        return ROLE_ABOUT_BANDS;
    if (index == 0 && lists_absorption_by_band(table))
        return ROLE_ABOUT_BANDS;
    const bool is_statistic = title_has(column->name, STATISTIC_WORDS) && only_describes(table, index, true);
    return is_statistic ? ROLE_STATISTIC : ROLE_VALUE;
}

// Returns the column of wavelengths, or -1.
static int64_t find_roles(const TextTable *table, bool picked, ColumnRole *roles)
{
    const int64_t count = table->column_count;
    for (int64_t i = 0; i < count; i++)
        roles[i] = find_role(table, i);
    if (count == 2 && roles[0] == ROLE_WAVELENGTH && roles[1] == ROLE_WAVELENGTH)
        roles[1] = ROLE_VALUE;
    for (int64_t i = 0; i < count; i++)
        if (roles[i] == ROLE_WAVELENGTH)
            return i;
    // With no name to go by they come first, after any band numbers.
    const int64_t first = count > 2 && roles[0] == ROLE_ABOUT_BANDS;
    const TableColumn *column = &table->columns[first];
    if (count == 1 || ((count > 2 || picked) && !column_is_in_order(column, table->rows)))
        return -1;
    roles[first] = ROLE_WAVELENGTH;
    return first;
}

// Returns the one column among several that is called the reflectance or the like, or -1. Beside a radiance
// it is not clear which is wanted.
static int64_t find_quantity(const Paths *names)
{
    int64_t found = -1;
    for (int64_t i = 0; i < names->count; i++) {
        const bool named = title_starts_with(names->items[i], QUANTITY_WORDS);
        if ((named && found >= 0) || title_starts_with(names->items[i], " rad radiance "))
            return -1;
        if (named)
            found = i;
    }
    return found;
}

// Returns the places of the columns that are wanted, and sets their number.
static const int64_t *find_values(const TextTable *table, const ColumnRole *roles, const char *pick,
                                  int64_t *count, Arena *arena, Error *error)
{
    ColumnRole best = ROLE_WAVELENGTH;
    for (int64_t i = 0; i < table->column_count; i++)
        best = roles[i] > best ? roles[i] : best;
    // A statistic stands in for the values, unless their own column is there and empty.
    if (best < (table->has_unused_names ? ROLE_VALUE : ROLE_STATISTIC)) {
        error_at_line(error, table->path, table->names_line,
                      "has wavelengths or bands, but no values; add a column of values");
        return NULL;
    }
    Paths names = {arena_alloc(arena, table->column_count, sizeof(char *), error), 0};
    int64_t *columns = arena_alloc(arena, table->column_count, sizeof *columns, error);
    if (!names.items || !columns)
        return NULL;
    for (int64_t i = 0; i < table->column_count; i++)
        if (roles[i] >= (pick ? ROLE_STATISTIC : best)) {
            columns[names.count] = i;
            names.items[names.count++] = table->columns[i].name;
        }
    int64_t index = pick ? -1 : find_quantity(&names);
    if (pick && !spectrum_pick(table->path, &names, pick, &index, error))
        return NULL;
    *count = index < 0 ? names.count : 1;
    return columns + max64(index, 0);
}

static bool is_in_percent(const TextTable *table, const TableColumn *values)
{
    bool percent = title_says_percent(values->name, table->column_count == 1 && strlen(values->name) > 24) ||
                   title_says_percent(values->unit, false);
    for (int64_t i = 0; i < table->titles.count; i++)
        if (i + 1 != table->names_line)
            percent |= title_says_percent(table->titles.items[i], true);
    return percent;
}

static bool check_not_wavenumbers(const TextTable *table, const TableColumn *wavelengths, Error *error)
{
    const char *name = wavelengths->name;
    if (strcasestr(name, "wavel") && !strstr(name, "cm") && !strstr(wavelengths->unit, "cm"))
        return true;
    int64_t line = 0;
    for (int64_t i = 0; i < table->titles.count; i++) {
        const char *title = table->titles.items[i];
        if (strcasestr(title, "wavenumber") || strstr(title, "(cm-1)"))
            line = i + 1;
        else if (strcasestr(title, "X Units") && strcasestr(title, "wavelength"))
            return true;
    }
    if (line || strcasestr(name, "wavenumber"))
        return REFUSE_LINE(error, table->path, line,
                           "speaks of wavenumbers; give wavelengths, in nm or micrometres");
    return true;
}

// Nanometres and micrometres differ enough to be told by their size, but angstroms do not.
static void settle_unit(const TextTable *table, const TableColumn *wavelengths, Spectrum *spectrum)
{
    static const char nm[] = " nm nanomet* ";
    for (int64_t i = 0; i < spectrum->count; i++)
        if (spectrum->points[i].wavelength < SHORTEST_ANGSTROMS)
            return;
    if (title_has(wavelengths->name, nm) || title_has(wavelengths->unit, nm))
        return;
    bool in_nm = false,
         in_angstroms = title_says_angstroms(wavelengths->name) || title_says_angstroms(wavelengths->unit);
    for (int64_t i = 0; i < table->titles.count; i++) {
        const char *title = table->titles.items[i];
        if (i + 1 == table->names_line || !title_has(title, " wavel* unit* "))
            continue;
        in_nm |= title_has(title, nm);
        in_angstroms |= title_says_angstroms(title);
    }
    spectrum->may_be_angstroms = in_nm == in_angstroms;
    for (int64_t i = 0; in_angstroms && !in_nm && i < spectrum->count; i++)
        spectrum->points[i].wavelength /= 10;
}

static bool gather(const TextTable *table, const TableColumn *wavelengths, const TableColumn *values,
                   Spectrum *spectrum, Error *error)
{
    bool has_signs = false;
    for (int64_t i = 0; i < table->rows; i++)
        has_signs |= values->cells[i].percent;
    const double divisor = !has_signs && is_in_percent(table, values) ? 100 : 1;
    for (int64_t i = 0; i < table->rows; i++) {
        const TableCell *cell = &values->cells[i];
        const bool is_gap = is_deleted(cell->value);
        if (!is_gap && cell->percent != has_signs)
            return REFUSE_LINE(error, table->path, cell->line,
                               "has no %% sign, though other values do; write all alike");
        const double wavelength = wavelengths ? wavelengths->cells[i].value : 0;
        if (!is_deleted(wavelength))
            spectrum->points[spectrum->count++] =
                (SpectrumPoint){wavelength, is_gap ? NAN : cell->value / divisor, cell->line};
        else if (!is_gap)
            return REFUSE_LINE(error, table->path, cell->line,
                               "has a value with no wavelength; add it, or remove the value");
    }
    return spectrum->count || REFUSE_LINE(error, table->path, 0, "has gaps, but no values; fill them in");
}

bool spectrum_from_table(const TextTable *as_read, const char *pick, Spectrum *spectrum, Arena *arena,
                         Error *error)
{
    TextTable arranged = *as_read;
    const TextTable *table = &arranged;
    *spectrum = (Spectrum){0};
    if (!table_arrange(&arranged, pick, &spectrum->from_labels, arena, error))
        return false;
    ColumnRole *roles = arena_alloc(arena, table->column_count, sizeof *roles, error);
    if (!roles)
        return false;
    const int64_t place = find_roles(table, pick, roles);
    const TableColumn *wavelengths = place < 0 ? NULL : &table->columns[place];
    spectrum->has_wavelengths = wavelengths;
    if (wavelengths && !check_not_wavenumbers(table, wavelengths, error))
        return false;
    int64_t count = 0;
    const int64_t *columns = find_values(table, roles, pick, &count, arena, error);
    const Spectrum empty = *spectrum;
    for (int64_t i = 0; !error->status && i < count; i++, spectrum = spectrum->next) {
        *spectrum = empty;
        spectrum->name = table->columns[columns[i]].name;
        spectrum->points = arena_alloc(arena, table->rows, sizeof(SpectrumPoint), error);
        spectrum->next = i + 1 < count ? arena_alloc(arena, 1, sizeof *spectrum, error) : NULL;
        if (!error->status && gather(table, wavelengths, &table->columns[columns[i]], spectrum, error) &&
            wavelengths)
            settle_unit(table, wavelengths, spectrum);
    }
    return !error->status;
}
