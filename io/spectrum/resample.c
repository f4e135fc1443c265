#include "io/spectrum/resample.h"

#include <inttypes.h>
#include <stdlib.h>

#define SAME_WAVELENGTH 0.0051 // nm: rounded to two decimals
#define GAS_REACH 20.0         // nm: an absorption says nothing about a band that is further from it
#define ROUNDING 1e-12         // relative: what converting from micrometres may have lost

bool has_band_count(const WantedBands *wanted, int64_t count)
{
    return count == wanted->cube->bands || count == wanted->band_count;
}

// Returns the index of the i-th wanted band in a list whose length passes has_band_count.
static int64_t place_of(const WantedBands *wanted, int64_t count, int64_t i)
{
    return count == wanted->cube->bands ? wanted->bands[i] : i;
}

bool follows_bands(const WantedBands *wanted, const Spectrum *spectrum, double tolerance)
{
    const double *wavelengths = wanted->cube->wavelengths;
    bool same = wavelengths && has_band_count(wanted, spectrum->count);
    for (int64_t i = 0; same && i < wanted->band_count; i++)
        same = fabs(spectrum->points[place_of(wanted, spectrum->count, i)].wavelength -
                    wavelengths[wanted->bands[i]]) <= tolerance;
    return same;
}

static bool refuse_gap(const WantedBands *wanted, int64_t i, const SpectrumPoint *gap, Error *error)
{
    return REFUSE_LINE(error, wanted->path, gap->line,
                       "has a gap where band ⟨%" PRId64
                       "⟩ needs a value; fill it in, or leave the band out with ⟦--bands⟧",
                       wanted->bands[i] + 1);
}

bool spectrum_assign(const WantedBands *wanted, const Spectrum *spectrum, double *values, Error *error)
{
    if (!has_band_count(wanted, spectrum->count))
        return REFUSE_LINE(error, wanted->path, spectrum->points[spectrum->count - 1].line,
                           "ends after %" PRId64 " values, but the cube has %" PRId64 " bands, %" PRId64
                           " of them selected; give one value a band, or a wavelength and a value",
                           spectrum->count, wanted->cube->bands, wanted->band_count);
    for (int64_t i = 0; i < wanted->band_count; i++) {
        const SpectrumPoint *point = &spectrum->points[place_of(wanted, spectrum->count, i)];
        values[i] = point->value;
        if (isnan(values[i]) && wanted->needed[i])
            return refuse_gap(wanted, i, point, error);
    }
    return true;
}

static int by_wavelength(const void *left, const void *right)
{
    const SpectrumPoint *a = left, *b = right;
    if (a->wavelength != b->wavelength)
        return a->wavelength < b->wavelength ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static bool is_monotonic(const Spectrum *spectrum, bool values)
{
    int64_t rises = 0, falls = 0;
    for (int64_t i = 1; i < spectrum->count; i++) {
        const SpectrumPoint a = spectrum->points[i - 1], b = spectrum->points[i];
        const double step = values ? b.value - a.value : b.wavelength - a.wavelength;
        rises += step > 0;
        falls += step < 0;
    }
    return max64(rises, falls) == spectrum->count - 1;
}

static bool sort(const char *path, const Spectrum *spectrum, Error *error)
{
    SpectrumPoint *points = spectrum->points;
    const bool in_order = is_monotonic(spectrum, false), swapped = !in_order && is_monotonic(spectrum, true);
    const int64_t first_line = points[0].line;
    qsort(points, (size_t)spectrum->count, sizeof *points, by_wavelength);
    if (points[0].wavelength <= 0)
        return REFUSE_LINE(error, path, points[0].line,
                           "the wavelength is not above 0; put wavelengths in the first column");
    // Libraries round their wavelengths, so a few repeat where two instruments join.
    int64_t repeats = 0;
    for (int64_t i = 1; i < spectrum->count; i++) {
        repeats += points[i].wavelength == points[i - 1].wavelength;
        if (50 * repeats > spectrum->count)
            return REFUSE_LINE(error, path, points[i].line,
                               "repeats the wavelength %g; keep one value for each", points[i].wavelength);
    }
    if (swapped)
        return REFUSE_LINE(error, path, first_line,
                           "only the second column is in order; put sorted wavelengths first");
    if (!in_order && points[0].wavelength < 30 && points[spectrum->count - 1].wavelength >= 300)
        return REFUSE_LINE(
            error, path, points[0].line,
            "has the wavelength %g among others in nm; use one unit, and no thousands separators",
            points[0].wavelength);
    return true;
}

// Returns the mean under a Gaussian response, or NaN where the band's width holds fewer than three values, or
// mostly gaps.
static double average(const Spectrum *spectrum, double centre, double fwhm)
{
    const SpectrumPoint *first = spectrum->points, *last = first + spectrum->count - 1;
    int64_t inside = 0, gaps = 0;
    double sum = 0, weights = 0;
    for (const SpectrumPoint *point = first; point <= last; point++) {
        const double distance = fabs(point->wavelength - centre);
        const bool is_inside = distance <= fwhm / 2 + ROUNDING * centre;
        gaps += is_inside && isnan(point->value);
        if (distance > 3 * fwhm || isnan(point->value))
            continue;
        inside += is_inside;
        // Each value counts for the stretch around it, so that a denser part of the grid does not weigh more.
        const SpectrumPoint *below = point - (point > first), *above = point + (point < last);
        const double step = (above->wavelength - below->wavelength) / (double)max64(1, above - below);
        const double weight = fmin(step, fwhm / 2) * exp2(-4 * pow(distance / fwhm, 2));
        sum += weight * point->value;
        weights += weight;
    }
    return inside >= 3 && inside > gaps ? sum / weights : NAN;
}

// `*gap` is the point to blame for a NaN.
static double interpolate(const Spectrum *spectrum, double wavelength, const SpectrumPoint **gap)
{
    const SpectrumPoint *first = spectrum->points, *last = first + spectrum->count - 1, *above = first;
    while (above < last && above->wavelength < wavelength * (1 - ROUNDING))
        above++;
    *gap = above;
    if (above == first || above->wavelength <= wavelength * (1 + ROUNDING))
        return above->value;
    const SpectrumPoint *below = above - 1;
    if (isnan(below->value))
        *gap = below;
    // A band that sits on a point, but for rounding, does not need the gap beside it.
    const SpectrumPoint *other = *gap == below ? above : below;
    if (isnan((*gap)->value) && fabs(other->wavelength - wavelength) <= SAME_WAVELENGTH)
        return other->value;
    const double share = (wavelength - below->wavelength) / (above->wavelength - below->wavelength);
    return (1 - share) * below->value + share * above->value;
}

// An absorption's own value for the band is better than an interpolated one, and a distant one is no use.
static bool heed_nearest(const WantedBands *wanted, const Spectrum *spectrum, int64_t band, double *value,
                         Error *error)
{
    const double wavelength = wanted->cube->wavelengths[band];
    const SpectrumPoint *nearest = spectrum->points;
    for (const SpectrumPoint *point = nearest; point < spectrum->points + spectrum->count; point++)
        if (fabs(point->wavelength - wavelength) < fabs(nearest->wavelength - wavelength))
            nearest = point;
    const double distance = fabs(nearest->wavelength - wavelength);
    if (distance <= SAME_WAVELENGTH && !isnan(nearest->value))
        *value = nearest->value;
    if (distance <= GAS_REACH || *value == 0)
        return true;
    return REFUSE_LINE(error, wanted->path, nearest->line,
                       "does not cover band ⟨%" PRId64
                       "⟩ at %g nm, as its nearest value is at %g nm; fill in the absorption, or narrow the "
                       "bands with ⟦--wavelengths⟧",
                       band + 1, wavelength, nearest->wavelength);
}

static bool resample_band(const WantedBands *wanted, const Spectrum *spectrum, int64_t i, double *value,
                          Error *error)
{
    const SpectrumPoint *first = spectrum->points, *last = first + spectrum->count - 1, *gap = NULL;
    const int64_t band = wanted->bands[i];
    const double wavelength = wanted->cube->wavelengths[band];
    const bool covered =
        wavelength >= first->wavelength - SAME_WAVELENGTH && wavelength <= last->wavelength + SAME_WAVELENGTH;
    *value = NAN;
    if (!covered && !wanted->needed[i])
        return true;
    if (!covered)
        return REFUSE_LINE(error, wanted->path, (wavelength < first->wavelength ? first : last)->line,
                           "covers %g to %g nm, but band ⟨%" PRId64
                           "⟩ is at %g nm; extend the spectrum, or narrow the bands with ⟦--wavelengths⟧",
                           first->wavelength, last->wavelength, band + 1, wavelength);
    if (wanted->cube->fwhm)
        *value = average(spectrum, wavelength, wanted->cube->fwhm[band]);
    if (!isnan(*value))
        return true;
    *value = interpolate(spectrum, wavelength, &gap);
    if (isnan(*value))
        return !wanted->needed[i] || refuse_gap(wanted, i, gap, error);
    return !wanted->of_gas || heed_nearest(wanted, spectrum, band, value, error);
}

// Far-infrared libraries reach 220 micrometres, but no spectrum in nm starts under 30 and ends under 300.
static void convert_to_nm(const Spectrum *spectrum)
{
    double least = INFINITY, most = 0;
    for (int64_t i = 0; i < spectrum->count; i++) {
        least = fmin(least, spectrum->points[i].wavelength);
        most = fmax(most, spectrum->points[i].wavelength);
    }
    for (int64_t i = 0; least < 30 && most < 300 && i < spectrum->count; i++)
        spectrum->points[i].wavelength *= 1000;
}

// Returns how far the wavelengths may have been moved by rounding them to whole nm, to tenths, or to more
// places.
static double rounding_of(const Spectrum *spectrum)
{
    bool whole = true, tenths = true;
    for (int64_t i = 0; i < spectrum->count; i++) {
        const double wavelength = spectrum->points[i].wavelength;
        whole &= fabs(remainder(wavelength, 1)) < ROUNDING * wavelength;
        tenths &= fabs(remainder(wavelength, 0.1)) < ROUNDING * wavelength;
    }
    if (whole)
        return 100 * SAME_WAVELENGTH;
    return tenths ? 10 * SAME_WAVELENGTH : SAME_WAVELENGTH;
}

// The points must be sorted. Their unit is in doubt only if they would cover the same bands when read as
// angstroms.
static bool check_unit(const WantedBands *wanted, const Spectrum *spectrum, Error *error)
{
    const SpectrumPoint first = spectrum->points[0], last = spectrum->points[spectrum->count - 1];
    double longest = 0;
    for (int64_t i = 0; i < wanted->band_count; i++)
        if (wanted->needed[i])
            longest = fmax(longest, wanted->cube->wavelengths[wanted->bands[i]]);
    if (spectrum->may_be_angstroms && longest > 0 && longest <= last.wavelength / 10 + SAME_WAVELENGTH)
        return FAIL(
            error, STATUS_FILE,
            "%s: its wavelengths, %g to %g, may be nm or angstroms; title their column nm or angstrom",
            wanted->path, first.wavelength, last.wavelength);
    return true;
}

bool spectrum_resample(const WantedBands *wanted, const Spectrum *spectrum, double *values, Error *error)
{
    const Cube *cube = wanted->cube;
    if (!cube->wavelengths)
        return REFUSE_LINE(error, wanted->path, spectrum->points[0].line,
                           "gives wavelengths, but the cube has none%s%s; give one value a band",
                           cube->unusable.wavelengths ? ": " : "",
                           cube->unusable.wavelengths ? cube->unusable.wavelengths : "");
    convert_to_nm(spectrum);
    // Where spectrometers overlap, only the order tells which value belongs to which band.
    const bool rounded = wanted->of_gas || spectrum->from_labels;
    if (follows_bands(wanted, spectrum, rounded ? rounding_of(spectrum) : SAME_WAVELENGTH))
        return spectrum_assign(wanted, spectrum, values, error);
    bool ok = sort(wanted->path, spectrum, error) && check_unit(wanted, spectrum, error);
    for (int64_t i = 0; ok && i < wanted->band_count; i++)
        ok = resample_band(wanted, spectrum, i, &values[i], error);
    return ok;
}
