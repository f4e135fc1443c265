#include "io/common/wavelengths.h"

#include "io/common/number_text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// Returns the nanometres in one unit, or 0 if it is not known. For a frequency the factor is negative, and
// the wavelength is -factor / value.
static double unit_factor(const char *units)
{
    static const struct {
        const char *name;
        bool is_prefix;
        double factor;
    } known[] = {
        {"nm", false, 1},           {"nanom", true, 1},           {"um", false, 1e3},
        {"microm", true, 1e3},      {"micron", true, 1e3},        {"\xC2\xB5m", false, 1e3},
        {"\xCE\xBCm", false, 1e3},  {"\xB5m", false, 1e3},        {"mm", false, 1e6},
        {"millim", true, 1e6},      {"cm", false, 1e7},           {"centim", true, 1e7},
        {"m", false, 1e9},          {"meter", true, 1e9},         {"metre", true, 1e9},
        {"angstrom", true, 0.1},    {"wavenumber", true, -1e7},   {"cm-1", false, -1e7},
        {"ghz", false, -299792458}, {"mhz", false, -299792458e3},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strncasecmp(units, known[i].name, strlen(known[i].name) + !known[i].is_prefix) == 0)
            return known[i].factor;
    return 0;
}

static bool is_unstated(const char *units)
{
    return !units || !*units || strcasecmp(units, "unknown") == 0 || strcasecmp(units, "<unspecified>") == 0;
}

// The result is rounded, so that 0.45 micrometres lie inside a range that ends at 450.
static double in_nm(double value, double factor)
{
    return factor == 1 ? value : round((factor > 0 ? factor * value : -factor / value) * 1e9) / 1e9;
}

bool wavelength_in_name(const char *name, const char *end, double *nm)
{
    static const char digits[] = "0123456789.";
    bool found = false;
    for (const char *at = name + strcspn(name, digits); at < end; at += strcspn(at, digits)) {
        char number[32] = "", units[16] = "";
        const size_t length = strspn(at, digits);
        const char *word = at + length + strspn(at + length, " _"), *stop = NULL;
        memcpy(number, at, (size_t)min64((int64_t)length, sizeof number - 1));
        memcpy(units, word, (size_t)min64((int64_t)strcspn(word, " _,.;)]\n"), sizeof units - 1));
        const double value = (double)number_parse(number, &stop), factor = unit_factor(units);
        // Other lengths are more likely a pixel's size.
        if (word < end && !*stop && (factor == 1 || factor == 1e3)) {
            *nm = in_nm(value, factor);
            found = true;
        }
        at += length;
    }
    return found;
}

// Returns what is wrong, or NULL.
static const char *convert_to_nm(double *values, int64_t count, const char *units, double *factor)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]) || values[i] < 0)
            return "have a value that is negative or not finite";
        largest = fmax(largest, values[i]);
    }
    *factor = largest < 30 ? 1e3 : 1;
    if (!is_unstated(units))
        *factor = unit_factor(units);
    if (*factor == 0)
        return "are in units that are not a length or a frequency";
    for (int64_t i = 0; i < count; i++) {
        values[i] = in_nm(values[i], *factor);
        if (!isfinite(values[i]))
            return "have a value that is not finite in nanometres";
    }
    return NULL;
}

double set_wavelengths(Cube *cube, double *values, const char *units, const char *place, Error *problem)
{
    double factor = 0;
    const char *wrong = values ? convert_to_nm(values, cube->bands, units, &factor) : NULL;
    if (wrong) {
        error_set(problem, STATUS_FILE,
                  "%s: the wavelengths %s; correct them, or choose bands with ⟦--bands⟧", place, wrong);
        return 0;
    }
    cube->wavelengths = values;
    return fmax(factor, 0);
}

void set_fwhm(Cube *cube, double *values, const char *units, double wavelength_unit)
{
    const double factor = is_unstated(units) ? wavelength_unit : unit_factor(units);
    if (!values || !cube->wavelengths || factor <= 0)
        return;
    bool any = false;
    for (int64_t band = 0; band < cube->bands; band++) {
        values[band] = in_nm(values[band], factor);
        if (!isfinite(values[band]) || values[band] < 0)
            return;
        any |= values[band] > 0;
    }
    cube->fwhm = any ? values : NULL;
}
