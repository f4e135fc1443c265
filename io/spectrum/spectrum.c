#include "io/spectrum/spectrum.h"

#include "io/common/file.h"
#include "io/source.h"
#include "io/spectrum/titles.h"

#include <string.h>

// Whether the first column numbers the rows: from 1 as ENVI's plots do, or from 0 as pandas does. Three rows
// or fewer that count from 1 are taken for micrometres.
static bool counts_rows(const Spectrum *spectrum)
{
    const double start = spectrum->points[0].wavelength;
    bool counts = start == 0 || (start == 1 && spectrum->count > 3);
    for (int64_t i = 1; counts && i < spectrum->count; i++)
        counts = spectrum->points[i].wavelength == start + (double)i;
    return counts;
}

// Whether rows like 12,5 cannot be wavelengths and values.
static bool rules_out_wavelengths(const Spectrum *spectrum)
{
    int64_t repeats = 0, zeros = 0;
    for (int64_t i = 0; i < spectrum->count; i++) {
        zeros += spectrum->points[i].wavelength <= 0;
        repeats += i && spectrum->points[i].wavelength == spectrum->points[i - 1].wavelength;
    }
    return !counts_rows(spectrum) && (zeros || (repeats > 1 && 4 * repeats > spectrum->count));
}

// Reads rows like 12,5 as single values. Returns false, with no error, where they could as well be pairs.
static bool read_decimal_commas(const char *text, const char *path, const char *pick, Spectrum *spectrum,
                                Arena *arena, Error *error)
{
    TextTable table;
    if (!text_table_parse(text, path, true, &table, arena, error) || table.column_count != 1)
        return false;
    const char *title = table.columns->name;
    if (strchr(title, ',') && title_names_wavelengths(title))
        return false;
    if (!spectrum_from_table(&table, pick, spectrum, arena, error))
        return false;
    // The whole parts are what would have been the wavelengths.
    for (int64_t i = 0; i < spectrum->count; i++)
        spectrum->points[i].wavelength = trunc(table.columns->cells[i].value);
    return rules_out_wavelengths(spectrum);
}

// A file of rows like 12,5 holds pairs or decimal commas, and only the cube's bands can tell which.
static bool read_text(const WantedBands *wanted, const char *pick, Spectrum *spectrum, Arena *arena,
                      Error *error)
{
    const char *path = wanted->path, *text = text_table_load(path, arena, error);
    if (!text)
        return false;
    TextTable table;
    Error as_pairs = {0}, as_column = {0};
    const bool is_table = text_table_parse(text, path, false, &table, arena, &as_pairs);
    if (is_table && !table.comma_in_doubt)
        return spectrum_from_table(&table, pick, spectrum, arena, error);
    const bool parsed = is_table && spectrum_from_table(&table, pick, spectrum, arena, &as_pairs);
    if (parsed && !has_band_count(wanted, table.rows))
        return true;
    if (parsed && spectrum->has_wavelengths && follows_bands(wanted, spectrum, 0.5))
        return true;
    const bool may_be_pairs = parsed && (!spectrum->has_wavelengths || !rules_out_wavelengths(spectrum));
    if (!may_be_pairs && read_decimal_commas(text, path, pick, spectrum, arena, &as_column))
        return true;
    const Error *cause = parsed ? &as_column : &as_pairs;
    if (cause->status != STATUS_OK)
        return FAIL(error, cause->status, "%s", cause->text);
    return REFUSE_LINE(error, path, table.columns->cells[0].line,
                       "the comma may part two columns or mark decimals; use decimal points, or a title row "
                       "such as wavelength,value");
}

static const char *split_name(const char *name, const char **pick, Arena *arena, Error *error)
{
    char *path = file_resolve_url(name, arena, error);
    *pick = path ? file_cut_part(path) : NULL;
    return path;
}

static bool is_library(const char *path)
{
    return has_extension(path, ".sli") || has_extension(path, ".hdr");
}

// A column with no title can be told from a spectrum only by holding the cube's own wavelengths.
static bool check_not_wavelengths(const WantedBands *wanted, const double *values, Error *error)
{
    const double *wavelengths = wanted->cube->wavelengths;
    bool in_nm = wavelengths && wanted->band_count > 1, in_micrometres = in_nm;
    for (int64_t i = 0; wavelengths && i < wanted->band_count; i++) {
        in_nm &= fabs(values[i] / wavelengths[wanted->bands[i]] - 1) < 2e-3;
        in_micrometres &= fabs(1000 * values[i] / wavelengths[wanted->bands[i]] - 1) < 2e-3;
    }
    if (in_nm || in_micrometres)
        return REFUSE_LINE(error, wanted->path, 0, "has wavelengths, but no values; add a column of values");
    return true;
}

Spectrum *spectra_read(WantedBands *wanted, Arena *arena, Error *error)
{
    const char *pick = NULL;
    const char *path = wanted->path = split_name(wanted->path, &pick, arena, error);
    Spectrum *first = arena_alloc(arena, 1, sizeof *first, error);
    if (error->status)
        return NULL;
    if (is_library(path))
        return spectrum_from_library(path, pick, first, arena, error) ? first : NULL;
    if (has_extension(path, ".npy") || has_extension(path, ".mat"))
        return spectrum_from_array(path, pick, wanted->cube->bands, first, arena, error) ? first : NULL;
    return read_text(wanted, pick, first, arena, error) ? first : NULL;
}

bool spectrum_on_bands(const WantedBands *wanted, Spectrum spectrum, double *values, Error *error)
{
    const bool by_position = spectrum.from_labels ? !wanted->cube->wavelengths
                                                  : !spectrum.has_wavelengths || counts_rows(&spectrum);
    if (by_position)
        return spectrum_assign(wanted, &spectrum, values, error) &&
               check_not_wavelengths(wanted, values, error);
    Arena arena = {0};
    spectrum.points = arena_copy(&arena, spectrum.points, spectrum.count, sizeof *spectrum.points, error);
    const bool ok = spectrum.points && spectrum_resample(wanted, &spectrum, values, error);
    arena_free(&arena);
    return ok;
}

bool spectrum_read(WantedBands wanted, double *values, Error *error)
{
    Arena arena = {0};
    Paths names = {0};
    const Spectrum *first = spectra_read(&wanted, &arena, error);
    for (const Spectrum *spectrum = first; spectrum; spectrum = spectrum->next)
        paths_add(&names, spectrum->name, &arena, error);
    const bool ok = first && !error->status &&
                    spectrum_pick(wanted.path, &names, NULL, &(int64_t){0}, error) &&
                    spectrum_on_bands(&wanted, *first, values, error);
    arena_free(&arena);
    return ok;
}

bool spectrum_files(const char *name, Paths *files, Arena *arena, Error *error)
{
    const char *path = split_name(name, &(const char *){NULL}, arena, error);
    SourceNames names = {.files = &path, .file_count = 1};
    bool ok = path && (!is_library(path) || source_names(path, &names, arena, error));
    for (int64_t i = 0; ok && i < names.file_count; i++)
        ok = paths_add(files, names.files[i], arena, error);
    return ok;
}
