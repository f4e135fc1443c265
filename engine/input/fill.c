#include "engine/input/fill.h"

#include "base/c_locale.h"
#include "io/common/decimal.h"
#include "stream/invalid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_FILL = -9999,
    LEAST_PATCH = 4,         // pixels; in a tiny cube, one pair of like pixels would be over 1%
    LEAST_SHAPED_PATCH = 64, // for a spectrum that is not flat, as resampling repeats those too
    LEAST_ZERO_BANDS = 8,    // in fewer, a pixel may really be black
    LEAST_ZERO_PIXELS = 16,
};

// A sensor may measure 0 in a dark band, or its highest value in a bright one, but never one of these.
static bool is_never_data(double value)
{
    return value <= -999 || value >= 1e9;
}

// Returns the value that a declared fill wraps to if the type cannot hold it, or else NaN.
static double wrapped_fill(SampleType type, const FillValues *fill)
{
    const long double span = ldexpl(1, 8 * (int)type_bytes(type));
    for (int i = 0; i < fill->count; i++) {
        if (fill_bits(type, fill->values[i]).held || fabsl(fill->values[i]) > INT64_MAX)
            continue;
        long double value = fmodl(truncl(fill->values[i]), span);
        if (!fill_bits(type, value).held)
            value += value < 0 ? span : -span;
        return (double)value;
    }
    return NAN;
}

// Sets `value` to the one that is most likely to be undeclared fill, and returns the reason. Returns NULL if
// there is none.
static const char *likely_fill(const Selection *selection, bool from_header, double *value)
{
    const Cube *cube = &selection->source->cube;
    *value = wrapped_fill(cube->type, &selection->nodata.fill);
    if (!isnan(*value))
        return "is what becomes of the ignore value in this type";
    if (!from_header)
        return NULL;
    *value = cube->likely_fill.reason ? cube->likely_fill.value : USUAL_FILL;
    if (cube->likely_fill.reason)
        return cube->likely_fill.reason;
    return selection->nodata.fill.count || selection->nodata.band_fill ? NULL : "is not declared as fill";
}

FillSearch fill_search_for(const Selection *selection, const NodataChoice *choice)
{
    const SampleType type = selection->source->cube.type;
    const Validity *validity = &selection->validity;
    if (choice->complete)
        return (FillSearch){0};
    const bool from_header = choice->kind == NODATA_FROM_HEADER;
    // Beside a fill value such as 0 or 1000, there may be real data that are whole numbers too.
    const double declared = validity->declared;
    FillSearch search = {.near_miss = is_never_data(declared) || fabs(declared - rint(declared)) > 0,
                         .spectra = from_header};
    if (likely_fill(selection, from_header, &search.likely)) {
        const FillBits bits = fill_bits(type, search.likely);
        search.has_likely = bits.held && !validity_rejects(validity, bits.bits, 0, 0);
    }
    return search;
}

typedef struct {
    char text[DECIMAL_BYTES + 1];
} Spelt;

static Spelt spell(double value)
{
    Spelt spelt = {""};
    const locale_t host = c_locale_enter();
    spelt.text[decimal_format(value + 0.0, spelt.text)] = '\0'; // the sum turns -0 into 0
    c_locale_leave(host);
    return spelt;
}

// The values that the signs show to be fill.
typedef struct {
    Error first; // the first finding, in words
    FillValues values;
    bool in_some_bands; // a pixel may hold fill in only some of its bands
} Findings;

#define FOUND(findings, value, ...)                                                                          \
    (fill_values_add(&(findings)->values, value), error_set(&(findings)->first, STATUS_FILE, __VA_ARGS__))

static void judge_likely(Findings *findings, const Selection *selection, const FillSigns *signs)
{
    // Integers may hit the value by chance, and then they hit its neighbours as often.
    const bool stands_alone = type_is_float(selection->source->cube.type) && !signs->beside_likely;
    if (signs->likely <= (stands_alone ? 0 : 2 + signs->beside_likely / 8))
        return;
    double value = 0;
    const char *reason = likely_fill(selection, true, &value);
    FOUND(findings, value, "%" PRId64 " of its values are %s, which %s", signs->likely, spell(value).text,
          reason);
    findings->in_some_bands = true;
}

static void judge_near_miss(Findings *findings, const FillSigns *signs)
{
    if (signs->near_misses <= 2 || 2000 * signs->near_misses <= signs->sampled)
        return;
    FOUND(findings, signs->near_miss, "some of its values are %s, which the ignore value narrowly misses",
          spell(signs->near_miss).text);
    findings->in_some_bands = true;
}

// A value that may be data is fill where it takes a line's worth of pixels, or a hundredth of them.
static bool flat_is_fill(const RepeatedSpectrum *flat, const Selection *selection, const PixelCounts *counts)
{
    if (is_never_data(flat->min))
        return flat->pixels >= LEAST_PATCH;
    if (counts_live_bands(counts) < LEAST_ZERO_BANDS || type_bytes(selection->source->cube.type) == 1)
        return false;
    const int64_t many = min64(selection->bounds.samples / 2, counts->seen / 100);
    return flat->pixels >= max64(LEAST_ZERO_PIXELS, many);
}

// The largest value of a sensor of 10 to 14 bits means saturation, and is never used as fill.
static bool is_saturation(double value)
{
    int exponent = 0;
    return frexp(value + 1, &exponent) == 0.5 && exponent > 10 && exponent <= 15;
}

static bool corner_is_fill(const RepeatedSpectrum *corner, const PixelCounts *counts)
{
    if (!corner->in_corner || corner->pixels < LEAST_PATCH || 100 * corner->pixels <= counts->seen)
        return false;
    if (corner->min == corner->max)
        return !is_saturation(corner->min);
    return corner->max <= 0 || corner->pixels > LEAST_SHAPED_PATCH;
}

static void judge_spectra(Findings *findings, const Selection *selection, const PixelCounts *counts)
{
    for (int i = 0; i < REPEATED_SPECTRA; i++) {
        const RepeatedSpectrum *corner = &counts->signs.corners[i], *flat = &counts->signs.flats[i];
        const double share = 100.0 * (double)corner->pixels / (double)max64(counts->seen, 1);
        if (corner_is_fill(corner, counts) && corner->min == corner->max) {
            FOUND(findings, corner->min, "a corner and about %.1f%% of its pixels are %s in every band",
                  share, spell(corner->min).text);
        } else if (corner_is_fill(corner, counts)) {
            // The spectrum's value of largest size identifies it, whereas a 0 would be in other pixels too.
            FOUND(findings, -corner->min > corner->max ? corner->min : corner->max,
                  "a corner and about %.1f%% of its pixels hold one spectrum, with values from %g to %g",
                  share, corner->min, corner->max);
            findings->in_some_bands = true;
        }
        if (flat->hash && flat_is_fill(flat, selection, counts))
            FOUND(findings, flat->min, "about %" PRId64 " of its pixels are %s in every band", flat->pixels,
                  spell(flat->min).text);
    }
}

typedef struct {
    char text[(2 * MAX_FILL_VALUES + 1) * (DECIMAL_BYTES + 1)];
} NodataList;

static void append(NodataList *list, const char *item)
{
    const size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? "," : "", item);
}

// Lists what is invalid now, as --nodata takes it. Numbers alone would drop a range or a mask of the file's,
// so the list then starts with "header".
static NodataList list_current(const Selection *selection)
{
    const Nodata *declared = &selection->source->cube.nodata, *nodata = &selection->nodata;
    NodataList list = {""};
    const bool has_more = declared->min.given || declared->max.given || declared->mask ||
                          declared->band_fill || declared->default_fill != 0;
    if (has_more && selection->fill_search.spectra)
        append(&list, "header");
    for (int i = 0; i < nodata->fill.count; i++)
        if (fill_bits(selection->source->cube.type, nodata->fill.values[i]).held)
            append(&list, spell((double)nodata->fill.values[i]).text);
    return list;
}

bool fill_check(const Selection *selection, const PixelCounts *counts, Error *error)
{
    Findings findings = {.in_some_bands = counts->signs.bad_bands_differ};
    judge_likely(&findings, selection, &counts->signs);
    judge_near_miss(&findings, &counts->signs);
    judge_spectra(&findings, selection, counts);
    if (!findings.values.count)
        return true;
    NodataList if_fill = list_current(selection), if_data = if_fill;
    bool may_be_data = false, some_partly_valid = false;
    for (int i = 0; i < findings.values.count; i++) {
        append(&if_fill, spell((double)findings.values.values[i]).text);
        may_be_data |= !is_never_data((double)findings.values.values[i]);
    }
    for (int64_t band = 0; *if_data.text && band < counts->bands; band++)
        some_partly_valid |= counts->invalid[band] > 0;
    // Where no fill is seen in only some bands, a value is fill only in a whole spectrum, so that a dark 0
    // stays data.
    const bool whole_spectra = selection->nodata.fill_needs_all_bands ||
                               (may_be_data && !findings.in_some_bands && !some_partly_valid);
    const bool costs_data = may_be_data && !whole_spectra && !findings.in_some_bands;
    append(&if_data, "none");
    return FAIL(error, STATUS_FILE,
                "%s: %s; give ⟦--nodata %s⟧%s if that is fill, or ⟦--nodata %s⟧%s if it is data%s",
                selection->source->cube.path, findings.first.text, if_fill.text,
                whole_spectra ? " ⟦--nodata-bands all⟧" : "", if_data.text,
                selection->nodata.fill_needs_all_bands ? " ⟦--nodata-bands all⟧" : "",
                costs_data ? ". As fill, it also costs the pixels that have it in only one band" : "");
}
