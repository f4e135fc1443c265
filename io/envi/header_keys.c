#include "io/envi/header_keys.h"

#include "io/common/file.h"
#include "io/common/metadata.h"
#include "io/common/number_text.h"
#include "io/common/wavelengths.h"
#include "io/envi/alpha.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

bool header_read(const char *path, Header *header, Arena *arena, Error *error)
{
    FileFacts facts;
    if (!file_require(path, &facts, error))
        return false;
    if (facts.size > MAX_HEADER_BYTES)
        return FAIL(error, STATUS_FILE,
                    "%s: has %" PRId64 " bytes, and the limit for a header is %" PRId64 " MiB; shorten it",
                    path, facts.size, MAX_HEADER_BYTES / MIB);
    char *text = arena_alloc(arena, facts.size + 1, 1, error);
    if (!text || !file_read_once(path, 0, facts.size, text, error))
        return false;
    return header_parse(path, text, facts.size, header, error);
}

static const int type_codes[] = {
    [TYPE_UINT8] = 1, [TYPE_INT8] = -1,   [TYPE_UINT16] = 12, [TYPE_INT16] = 2,  [TYPE_UINT32] = 13,
    [TYPE_INT32] = 3, [TYPE_FLOAT32] = 4, [TYPE_UINT64] = 15, [TYPE_INT64] = 14, [TYPE_FLOAT64] = 5,
};

// Leaves `*value` as it is where an optional key is absent.
static bool get_integer(const Header *header, Key key, bool required, int64_t low, int64_t high,
                        int64_t *value, Error *error)
{
    const char *text = NULL, *end = NULL;
    if (!header_value(header, key, &text, error))
        return false;
    if (!text)
        return !required || header_refuse(header, key, error, "is missing; add it to the header");
    const long double number = number_parse(text, &end);
    if (end == text || end[strspn(end, " ,")] || !(number >= low && number <= high) ||
        number != floorl(number))
        return header_refuse(header, key, error,
                             "is '%.40s'; it must be a whole number from %" PRId64 " to %" PRId64, text, low,
                             high);
    *value = (int64_t)number;
    return true;
}

static bool get_type(const Header *header, Cube *cube, Error *error)
{
    int64_t code = 0;
    if (!get_integer(header, KEY_DATA_TYPE, true, 1, 15, &code, error))
        return false;
    for (cube->type = 0; cube->type < COUNT_OF(type_codes); cube->type++)
        if (type_codes[cube->type] == code)
            return true;
    if (code == 6 || code == 9)
        return header_refuse(header, KEY_DATA_TYPE, error,
                             "%" PRId64 " is complex; convert the cube to real values, such as magnitudes",
                             code);
    return header_refuse(header, KEY_DATA_TYPE, error,
                         "%" PRId64 " is not a type of number; it must be 1 to 5 or 12 to 15", code);
}

bool header_has_type(const Header *header, SampleType type)
{
    Error ignored = {0};
    int64_t code = type_codes[type];
    return get_integer(header, KEY_DATA_TYPE, false, 1, 15, &code, &ignored) && code == type_codes[type];
}

bool header_check_bands(const Header *header, int64_t bands, Error *error)
{
    int64_t count = bands;
    if (!get_integer(header, KEY_BANDS, false, 1, MAX_BANDS, &count, error))
        return false;
    return count == bands ||
           header_refuse(header, KEY_BANDS, error, "is %" PRId64 ", not %" PRId64, count, bands);
}

static bool get_interleave(const Header *header, Cube *cube, Error *error)
{
    const char *text = NULL;
    cube->interleave = INTERLEAVE_BSQ;
    if (cube->bands == 1)
        return true;
    if (!header_value(header, KEY_INTERLEAVE, &text, error))
        return false;
    if (!text)
        return header_refuse(header, KEY_INTERLEAVE, error, "is missing; add it, as bsq, bil or bip");
    for (; cube->interleave <= INTERLEAVE_BIP; cube->interleave++)
        if (strcasecmp(text, interleave_name(cube->interleave)) == 0)
            return true;
    return header_refuse(header, KEY_INTERLEAVE, error, "is '%.40s'; it must be bsq, bil or bip", text);
}

static bool check_no_frames(const Header *header, Key key, Error *error)
{
    const char *text = NULL;
    if (!header_value(header, key, &text, error))
        return false;
    return !text || !text[strspn(text, "0., \n")] ||
           header_refuse(header, key, error,
                         "are not supported; save the cube without the frames' extra bytes");
}

// ENVI also writes headers for files that are not raw.
static bool check_file_type(const Header *header, Error *error)
{
    static const char *const others[] = {"tiff", "hdf", "netcdf", "jpeg", "png", "nitf", "meta", "virtual"};
    const char *text = header->entries[KEY_FILE_TYPE].value;
    for (size_t i = 0; text && i < COUNT_OF(others); i++)
        if (strcasestr(text, others[i]))
            return header_refuse(header, KEY_FILE_TYPE, error,
                                 "is '%.40s', which is not raw data; name the image file itself", text);
    return true;
}

bool header_layout(const Header *header, Cube *cube, RawLayout *layout, Error *error)
{
    int64_t offset = 0, byte_order = 0, compression = 0;
    // Each check runs, and the first error stands.
    Error problem = {0};
    check_file_type(header, &problem);
    get_integer(header, KEY_SAMPLES, true, 1, MAX_SIDE, &cube->samples, &problem);
    get_integer(header, KEY_LINES, true, 1, MAX_SIDE, &cube->lines, &problem);
    get_integer(header, KEY_BANDS, true, 1, MAX_BANDS, &cube->bands, &problem);
    get_type(header, cube, &problem);
    get_interleave(header, cube, &problem);
    get_integer(header, KEY_HEADER_OFFSET, false, 0, INT64_C(1) << 60, &offset, &problem);
    get_integer(header, KEY_BYTE_ORDER, false, 0, 1, &byte_order, &problem);
    get_integer(header, KEY_FILE_COMPRESSION, false, 0, 1, &compression, &problem);
    check_no_frames(header, KEY_MAJOR_FRAME_OFFSETS, &problem);
    check_no_frames(header, KEY_MINOR_FRAME_OFFSETS, &problem);
    if (problem.status != STATUS_OK)
        return FAIL(error, problem.status, "%s", problem.text);
    if (!check_limits(cube, header->path, error))
        return false;
    const int64_t bytes = cube->lines * cube->samples * cube->bands * type_bytes(cube->type);
    *layout = (RawLayout){offset, offset + bytes, byte_order == 1, compression == 1};
    return true;
}

// Returns the next item of a list, past any separators and comments.
static const char *next_item(const char *text)
{
    for (text += strspn(text, " ,\n"); *text == ';'; text += strspn(text, " ,\n"))
        text += strcspn(text, "\n");
    return text;
}

static bool take_number(const Header *header, Key key, const char **text, long double *number, Error *problem)
{
    const char *end = NULL;
    *number = number_parse(*text, &end);
    if (end == *text || !strchr(" ,;\n", *end))
        return header_refuse(header, key, problem, "has '%.*s', which is not a number; correct it",
                             (int)min64((int64_t)strcspn(*text, ",\n"), 40), *text);
    *text = next_item(end);
    return true;
}

double *header_list(const Header *header, Key key, int64_t count, Arena *arena, Error *problem)
{
    const char *text = NULL;
    if (!header_value(header, key, &text, problem) || !text || !*text)
        return NULL;
    double *values = arena_alloc(arena, count, sizeof *values, problem);
    int64_t found = 0;
    for (text = next_item(text); values && *text; found++) {
        long double number = 0;
        if (!take_number(header, key, &text, &number, problem))
            return NULL;
        if (!(fabsl(number) <= DBL_MAX))
            header_refuse(header, key, problem, "has a value that is not finite; correct it");
        else if (found < count)
            values[found] = (double)number;
    }
    if (found != count)
        header_refuse(header, key, problem, "has %" PRId64 " values; it must have %" PRId64, found, count);
    return problem->status == STATUS_OK ? values : NULL;
}

static long double as_fill(long double value, SampleType type)
{
    // A short spelling of the largest float64 may lie on either side of it.
    if (type == TYPE_FLOAT64 && fabsl(fabsl(value) / DBL_MAX - 1) < 5e-6L)
        return copysignl(DBL_MAX, value);
    return type == TYPE_INT64 || type == TYPE_UINT64 ? value : (double)value;
}

// A list as long as the bands has a value for each. In any other, every value holds for every band.
static void get_nodata(const Header *header, Cube *cube, Arena *arena, Error *problem)
{
    const char *text = NULL;
    if (!header_value(header, KEY_IGNORE_VALUE, &text, problem) || !text)
        return;
    long double *of_band = arena_alloc(arena, cube->bands, sizeof *of_band, problem);
    FillValues all = {0};
    bool held = true;
    int64_t count = 0;
    for (text = next_item(text); of_band && *text; count++) {
        long double value = NAN;
        if (!take_number(header, KEY_IGNORE_VALUE, &text, &value, problem))
            return;
        value = as_fill(value, cube->type);
        held &= fill_values_add(&all, value);
        if (count < cube->bands)
            of_band[count] = value;
    }
    if (of_band && count == cube->bands)
        set_band_fill(cube, of_band);
    else if (held)
        cube->nodata.fill = all;
    else
        header_refuse(header, KEY_IGNORE_VALUE, problem,
                      "has over %d values, but not one for each band; correct it, or give ⟦--nodata⟧",
                      MAX_FILL_VALUES);
}

// When GDAL copies a cube, it keeps the wavelengths only in the names of the bands. Returns NULL unless every
// name has one.
static double *get_named_wavelengths(const Header *header, int64_t bands, Arena *arena, Error *problem)
{
    const char *text = header->entries[KEY_BAND_NAMES].value;
    double *values = text ? arena_alloc(arena, bands, sizeof *values, problem) : NULL;
    for (int64_t band = 0; values && band < bands; band++) {
        const char *end = text + strcspn(text, ",");
        if (!wavelength_in_name(text, end, &values[band]))
            return NULL;
        text = next_item(end);
    }
    return values && !*text ? values : NULL;
}

static void get_wavelengths(const Header *header, Cube *cube, Arena *arena, Error *problem)
{
    char place[MESSAGE_BYTES];
    snprintf(place, sizeof place, "%s:%d", header->path, header->entries[KEY_WAVELENGTH].line);
    const char *units = NULL;
    double *values = header_list(header, KEY_WAVELENGTH, cube->bands, arena, problem);
    if (!values && problem->status == STATUS_OK) {
        set_wavelengths(cube, get_named_wavelengths(header, cube->bands, arena, problem), "nm", place,
                        problem);
    } else if (values && header_value(header, KEY_WAVELENGTH_UNITS, &units, problem)) {
        const double nm = set_wavelengths(cube, values, units, place, problem);
        Error no_fwhm = {0};
        set_fwhm(cube, header_list(header, KEY_FWHM, cube->bands, arena, &no_fwhm), NULL, nm);
    }
}

static void get_good(const Header *header, Cube *cube, Arena *arena, Error *problem)
{
    char place[MESSAGE_BYTES];
    snprintf(place, sizeof place, "%s:%d", header->path, header->entries[KEY_BBL].line);
    set_good(cube, header_list(header, KEY_BBL, cube->bands, arena, problem), place, arena, problem);
}

static void get_scaling(const Header *header, Cube *cube, Arena *arena, Error *problem)
{
    const double *gains = header_list(header, KEY_GAINS, cube->bands, arena, problem);
    const double *offsets = header_list(header, KEY_OFFSETS, cube->bands, arena, problem);
    if (problem->status)
        cube->unusable.band_scales = arena_format(arena, problem, "%s", problem->text);
    const double *factor = header_list(header, KEY_SCALE_FACTOR, 1, arena, problem);
    if (factor && *factor <= 0)
        header_refuse(header, KEY_SCALE_FACTOR, problem, "is %g; it must be above 0", *factor);
    if (problem->status != STATUS_OK)
        return;
    cube->gains = gains;
    cube->offsets = offsets;
    cube->scale_factor = factor ? *factor : 1;
}

bool header_metadata(const Header *header, Cube *cube, Arena *arena, Error *error)
{
    Problems problems = {0};
    get_nodata(header, cube, arena, &problems.nodata);
    get_wavelengths(header, cube, arena, &problems.wavelengths);
    get_good(header, cube, arena, &problems.good);
    get_scaling(header, cube, arena, &problems.scaling);
    if (!alpha_find_by_name(cube, header->entries[KEY_BAND_NAMES].value, arena, error))
        return false;
    return keep_problems(cube, &problems, arena, error);
}
