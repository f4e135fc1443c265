#include "io/gas/noise_model.h"

#include "io/spectrum/titles.h"

#include <inttypes.h>
#include <strings.h>

enum { COEFFICIENTS = 3 };

// Tells whether the column counts up by one, as band numbers and the index that pandas writes do.
static bool counts_rows(const TableColumn *column, int64_t rows)
{
    bool counts = column->cells[0].value == 0 || column->cells[0].value == 1;
    for (int64_t row = 1; row < rows; row++)
        counts &= column->cells[row].value == column->cells[row - 1].value + 1;
    return counts;
}

static const TableColumn *column_named(const TextTable *table, const char *name)
{
    for (int64_t i = 0; i < table->column_count; i++)
        if (strcasecmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    return NULL;
}

// Returns the column that is titled as wavelengths, or else the first from `first` on that is no coefficient.
static const TableColumn *wavelengths_beside(const TextTable *table, int64_t first,
                                             const TableColumn *const coefficients[COEFFICIENTS])
{
    const TableColumn *found = NULL;
    for (const TableColumn *column = table->columns + first; column < table->columns + table->column_count;
         column++) {
        if (title_names_wavelengths(column->name))
            return column;
        if (!found && column != coefficients[0] && column != coefficients[1] && column != coefficients[2])
            found = column;
    }
    return found;
}

// Returns the wavelengths. The coefficients follow them, unless their titles say otherwise.
static const TableColumn *find_columns(const TextTable *table, const TableColumn *coefficients[COEFFICIENTS],
                                       Error *error)
{
    static const char *const names[COEFFICIENTS] = {"a", "b", "c"};
    int64_t first = 0;
    while (first < table->column_count && counts_rows(&table->columns[first], table->rows))
        first++;
    if (table->column_count - first <= COEFFICIENTS) {
        error_at_line(error, table->path, 0, "has %" PRId64 " columns%s; a noise model has nm, a, b and c",
                      table->column_count - first, first ? " after the numbers of its rows" : "");
        return NULL;
    }
    bool named = true;
    for (int i = 0; i < COEFFICIENTS; i++) {
        coefficients[i] = column_named(table, names[i]);
        named &= coefficients[i] != NULL;
    }
    if (named)
        return wavelengths_beside(table, first, coefficients);
    for (int i = 0; i < COEFFICIENTS; i++)
        coefficients[i] = &table->columns[first + 1 + i];
    return &table->columns[first];
}

bool noise_model_read(WantedBands wanted, BandNoise *noise, Arena *arena, Error *error)
{
    TextTable table;
    if (!text_table_read(wanted.path, &table, arena, error))
        return false;
    const TableColumn *coefficients[COEFFICIENTS], *wavelengths = find_columns(&table, coefficients, error);
    if (!wavelengths)
        return false;
    for (const TableCell *cell = wavelengths->cells; cell < wavelengths->cells + table.rows; cell++)
        if (is_deleted(cell->value))
            return REFUSE_LINE(error, wanted.path, cell->line,
                               "has no wavelength; add it, or remove the row");
    // The coefficients are interpolated at each band's centre, and not averaged over its width.
    Cube centres = *wanted.cube;
    centres.fwhm = NULL;
    wanted.cube = &centres;
    const int64_t bands = wanted.band_count;
    double *values = arena_alloc(arena, COEFFICIENTS * bands, sizeof *values, error);
    const Spectrum spectrum = {arena_alloc(arena, table.rows, sizeof(SpectrumPoint), error), table.rows,
                               .has_wavelengths = true};
    for (int i = 0; !error->status && i < COEFFICIENTS; i++) {
        for (int64_t row = 0; row < table.rows; row++) {
            const TableCell cell = coefficients[i]->cells[row];
            spectrum.points[row] = (SpectrumPoint){wavelengths->cells[row].value,
                                                   is_deleted(cell.value) ? NAN : cell.value, cell.line};
        }
        spectrum_resample(&wanted, &spectrum, values + i * bands, error);
    }
    for (int64_t band = 0; !error->status && band < bands; band++)
        noise[band] = (BandNoise){values[band], values[bands + band], values[2 * bands + band]};
    return !error->status;
}
