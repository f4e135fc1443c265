#include "io/common/metadata.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool check_limits(const Cube *cube, const char *path, Error *error)
{
    if (cube->bands < 1 || cube->lines < 1 || cube->samples < 1)
        return FAIL(error, STATUS_FILE, "%s: holds no pixels; check that it is the right file", path);
    if (cube->bands > MAX_BANDS)
        return FAIL(error, STATUS_FILE, "%s: has %" PRId64 " bands, and the limit is %d; extract fewer", path,
                    cube->bands, MAX_BANDS);
    if (cube->lines > MAX_SIDE || cube->samples > MAX_SIDE || cube->lines * cube->samples > MAX_PIXELS ||
        cube->lines * cube->samples * cube->bands > (INT64_C(1) << 62) / type_bytes(cube->type))
        return FAIL(
            error, STATUS_FILE,
            "%s: %" PRId64 " lines of %" PRId64
            " samples are past the limit of 2^31 - 1 a side, 2^46 pixels and 2^62 bytes; split the cube",
            path, cube->lines, cube->samples);
    return true;
}

void set_good(Cube *cube, const double *flags, const char *place, Arena *arena, Error *problem)
{
    bool *good = flags ? arena_alloc(arena, cube->bands, sizeof *good, problem) : NULL;
    for (int64_t band = 0; good && band < cube->bands; band++) {
        good[band] = flags[band] == 1;
        if (!good[band] && flags[band] != 0) {
            error_set(problem, STATUS_FILE, "%s: the bad band list (bbl) has %g; it must hold only 0 and 1",
                      place, flags[band]);
            return;
        }
    }
    cube->good = good;
}

void set_band_fill(Cube *cube, const long double *values)
{
    for (int64_t band = 1; band < cube->bands; band++)
        if (values[band] != values[0] && !(isnan(values[band]) && isnan(values[0]))) {
            cube->nodata.band_fill = values;
            return;
        }
    fill_values_add(&cube->nodata.fill, values[0]);
}

bool is_fill_value(const Cube *cube, int64_t band, double value)
{
    const Nodata *nodata = &cube->nodata;
    // A header may spell a float32 with more digits than that holds.
    const bool single = cube->type == TYPE_FLOAT32;
    for (int i = 0; i < nodata->fill.count + (nodata->band_fill != NULL); i++) {
        const double fill =
            (double)(i < nodata->fill.count ? nodata->fill.values[i] : nodata->band_fill[band]);
        if (value == (single ? (float)fill : fill))
            return true;
    }
    return isnan(value);
}

void take_missing_lists(Cube *cube, const Cube *from)
{
    if (!cube->wavelengths && (from->wavelengths || from->unusable.wavelengths)) {
        cube->wavelengths = from->wavelengths;
        cube->unusable.wavelengths = from->unusable.wavelengths;
    }
    if (!cube->fwhm)
        cube->fwhm = from->fwhm;
    if (!cube->good && !cube->unusable.good) {
        cube->good = from->good;
        cube->unusable.good = from->unusable.good;
    }
}

void take_missing_fill_and_scaling(Cube *cube, const Cube *from)
{
    if (!cube->nodata.fill.count && !cube->nodata.band_fill) {
        cube->nodata.fill = from->nodata.fill;
        cube->nodata.band_fill = from->nodata.band_fill;
        cube->unusable.nodata = from->unusable.nodata;
    }
    // A scale factor alone is only a product's usual one.
    if (!cube->gains && !cube->offsets && (cube_has_scaling(from) || from->unusable.scaling)) {
        cube->gains = from->gains;
        cube->offsets = from->offsets;
        cube->scale_factor = from->scale_factor;
        cube->unusable.scaling = from->unusable.scaling;
        cube->unusable.band_scales = from->unusable.band_scales;
    }
}

bool keep_problem(const char **text, const Error *problem, Arena *arena, Error *error)
{
    if (problem->status == STATUS_OK)
        return true;
    if (problem->status == STATUS_MEMORY)
        return FAIL(error, STATUS_MEMORY, "%s", problem->text);
    *text = arena_format(arena, error, "%s", problem->text);
    return *text != NULL;
}

bool keep_problems(Cube *cube, const Problems *problems, Arena *arena, Error *error)
{
    bool ok = keep_problem(&cube->unusable.nodata, &problems->nodata, arena, error);
    ok &= keep_problem(&cube->unusable.wavelengths, &problems->wavelengths, arena, error);
    ok &= keep_problem(&cube->unusable.good, &problems->good, arena, error);
    return ok && keep_problem(&cube->unusable.scaling, &problems->scaling, arena, error);
}

// `text` may be NULL after a failed allocation.
static bool append_text(const char *const **list, int64_t *count, const char *text, Arena *arena,
                        Error *error)
{
    const char **longer = text ? arena_alloc(arena, *count + 1, sizeof *longer, error) : NULL;
    if (!longer)
        return false;
    for (int64_t i = 0; i < *count; i++)
        longer[i] = (*list)[i];
    longer[(*count)++] = text;
    *list = longer;
    return true;
}

bool add_file(Cube *cube, const char *path, Arena *arena, Error *error)
{
    for (int64_t i = 0; i < cube->file_count; i++)
        if (strcmp(cube->files[i], path) == 0)
            return true;
    return append_text(&cube->files, &cube->file_count, arena_format(arena, error, "%s", path), arena, error);
}

bool add_warning(Cube *cube, const char *text, Arena *arena, Error *error)
{
    return append_text(&cube->warnings, &cube->warning_count, text, arena, error);
}

bool zero_is_fill(const Cube *cube)
{
    for (int i = 0; i < cube->nodata.fill.count; i++)
        if (cube->nodata.fill.values[i] == 0)
            return true;
    return false;
}

bool note_missing_chunks(Cube *cube, int64_t count, bool whole_pixels, Arena *arena, Error *error)
{
    const bool declares = nodata_is_declared(&cube->nodata);
    cube->unusable.nodata = arena_format(
        arena, error,
        "%s: lacks %" PRId64 " of the chunks of %s, which would read as zeros; copy it again, or give "
        "⟦--nodata %s0⟧%s if they are fill, or ⟦--nodata %snone⟧ if they are data",
        cube->path, count, cube->variable ? cube->variable : "its members", declares ? "header," : "",
        whole_pixels && !declares ? " ⟦--nodata-bands all⟧" : "", declares ? "header," : "");
    return cube->unusable.nodata != NULL;
}
