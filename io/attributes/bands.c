#include "io/attributes/bands.h"

#include "base/c_locale.h"
#include "io/common/metadata.h"
#include "io/common/wavelengths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UNITS_ENDING "_units"

static const char *const wavelength_names[] = {
    "wavelength", "wavelengths", "wvl", "wl", "lambda", "central_wavelength", "center_wavelengths", NULL};
static const char *const width_names[] = {"fwhm", NULL};
static const char *const good_names[] = {"good_wavelengths", "bbl", NULL};

// Whether `name` is one of `names` followed by `ending`, in any letter case.
static bool is_among(const char *name, const char *const *names, const char *ending)
{
    for (; *names; names++)
        if (strncasecmp(name, *names, strlen(*names)) == 0 && strcmp(name + strlen(*names), ending) == 0)
            return true;
    return false;
}

bool names_band_list(const char *name)
{
    return is_among(name, wavelength_names, "") || is_among(name, wavelength_names, UNITS_ENDING) ||
           is_among(name, width_names, "") || is_among(name, width_names, UNITS_ENDING) ||
           is_among(name, good_names, "");
}

static const char *short_name(const Attribute *coordinate)
{
    const char *slash = strrchr(coordinate->name, '/');
    return slash ? slash + 1 : coordinate->name;
}

// `entry` may be NULL.
static bool is_band_list(const Attribute *entry, const Cube *cube, Error *problem)
{
    if (entry && entry->unreadable)
        return FAIL(problem, STATUS_FILE, "%s", entry->unreadable);
    return entry && entry->numbers && entry->count == cube->bands;
}

// Returns the coordinate nearest to the cube that has one of these names, or NULL. If two are as near, it
// returns NULL and sets `problem`.
static const Attribute *nearest_coordinate(const Attributes *list, const char *const *names, const Cube *cube,
                                           Error *problem)
{
    const Attribute *best = NULL, *rival = NULL;
    for (const Attribute *entry = list->first; entry; entry = entry->next) {
        if (entry->owner != OWNER_COORDINATE || !is_among(short_name(entry), names, ""))
            continue;
        if (!best || entry->nearness > best->nearness) {
            best = entry;
            rival = NULL;
        } else if (entry->nearness == best->nearness) {
            rival = entry;
        }
    }
    if (!rival)
        return best;
    error_set(problem, STATUS_FILE,
              "%s: both %s and %s could belong to %s; choose bands by number with ⟦--bands⟧", cube->path,
              best->name, rival->name, array_name(cube));
    return NULL;
}

// The result has no numbers if there is no such list.
static Attribute find_list(const Attributes *list, const char *const *names, const Cube *cube, Error *problem)
{
    const Attribute *entry = attributes_find(list, OWNER_PRODUCT, names[0]);
    if (is_band_list(entry, cube, problem))
        return *entry;
    entry = nearest_coordinate(list, names, cube, problem);
    if (is_band_list(entry, cube, problem))
        return *entry;
    for (Owner owner = OWNER_ARRAY; owner <= OWNER_FILE && problem->status == STATUS_OK; owner++)
        for (const char *const *name = names; *name; name++) {
            entry = attributes_find(list, owner, *name);
            if (!is_band_list(entry, cube, problem))
                continue;
            char units_name[64];
            snprintf(units_name, sizeof units_name, "%s" UNITS_ENDING, *name);
            const Attribute *units = attributes_find(list, owner, units_name);
            return (Attribute){.numbers = entry->numbers, .units = units ? units->text : NULL};
        }
    return (Attribute){0};
}

// Finds the coordinates of the bands' dimension. Without units they only number the bands, and are left out.
static Attribute find_band_coordinates(const Attributes *list, const Cube *cube, Error *problem)
{
    const char *const names[] = {list->band_dimension, NULL};
    const Attribute *entry = nearest_coordinate(list, names, cube, problem);
    return is_band_list(entry, cube, problem) && entry->units && *entry->units ? *entry : (Attribute){0};
}

// A float32 stands for its short decimal spelling, which is what --wavelengths is compared with.
static double short_form(double value)
{
    if ((float)value != value)
        return value;
    char text[32];
    snprintf(text, sizeof text, "%.7g", value);
    const double spelt = strtod(text, NULL);
    return (float)spelt == value ? spelt : value;
}

// Returns NULL if no list was found.
static double *list_values(Attribute found, const Cube *cube, Arena *arena, Error *problem)
{
    double *values = found.numbers ? arena_alloc(arena, cube->bands, sizeof *values, problem) : NULL;
    const locale_t host = c_locale_enter();
    for (int64_t band = 0; values && band < cube->bands; band++)
        values[band] = short_form((double)found.numbers[band]);
    c_locale_leave(host);
    return values;
}

// rioxarray lists the bands' names in `long_name`, and each is a line of its text.
static double *named_wavelengths(const Attributes *list, const Cube *cube, Arena *arena, Error *problem)
{
    const Attribute *names = list->in_memory ? attributes_find(list, OWNER_ARRAY, "long_name") : NULL;
    const char *name = names ? names->text : NULL;
    double *values = name ? arena_alloc(arena, cube->bands, sizeof *values, problem) : NULL;
    for (int64_t band = 0; values && band < cube->bands; band++) {
        const char *end = name + strcspn(name, "\n");
        if (!wavelength_in_name(name, end, &values[band]) || !*end != (band == cube->bands - 1))
            return NULL;
        name = end + 1;
    }
    return values;
}

void describe_wavelengths(const Attributes *list, Cube *cube, Arena *arena, Error *problem)
{
    Error ignored = {0}, no_widths = {0};
    // PACE has a `wavelength` of all its bands, and a `wavelength_3d` of the cube's.
    Attribute centres = find_band_coordinates(list, cube, &ignored);
    if (!centres.numbers || !strcasestr(short_name(&centres), "wavelength"))
        centres = find_list(list, wavelength_names, cube, problem);
    if (!centres.numbers && problem->status == STATUS_OK)
        centres = find_band_coordinates(list, cube, problem);
    double *values = list_values(centres, cube, arena, problem);
    if (!values && problem->status == STATUS_OK) {
        values = named_wavelengths(list, cube, arena, problem);
        centres.units = "nm";
    }
    // A caller may have given the cube wavelengths already, which are in nanometres.
    const double nm = values ? set_wavelengths(cube, values, centres.units, cube->path, problem) : 1;
    const Attribute widths = find_list(list, width_names, cube, &no_widths);
    set_fwhm(cube, list_values(widths, cube, arena, &no_widths), widths.units, nm);
}

void describe_good_bands(const Attributes *list, Cube *cube, Arena *arena, Error *problem)
{
    const Attribute flags = find_list(list, good_names, cube, problem);
    set_good(cube, list_values(flags, cube, arena, problem), cube->path, arena, problem);
}
