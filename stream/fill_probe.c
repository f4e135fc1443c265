#include "stream/fill_probe.h"

#include "base/hash.h"
#include "core/samples.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_BANDS = 3,    // in fewer, real pixels are often flat or alike
    COMPARED_BANDS = 8, // spread over the spectrum, they stand for all
    LIKELY_REACH = 64,  // other values this close to the likely fill show that it lies among the data
    VALUES_PER_FLAT_PROBE = 64,
    MANY_SAMPLES = 512,
    FEW_SAMPLES = 32,
    FIRST_SAMPLES = 2048,
};
#define NEAR_MISS 1e-3     // of the declared fill: enough for -3.4e38 to reach the lowest float32
#define SCATTER 2654435761 // a prime, whose multiples fall all over a block

// Values are compared as bits. Those of one sign rise or fall with the value, in floats too.
typedef struct {
    uint64_t likely, lowest, span;
} BitRange;

static BitRange range_around(SampleType type, double likely)
{
    uint64_t ends[2];
    for (int i = 0; i < 2; i++) {
        const double end = likely + (i ? LIKELY_REACH : -LIKELY_REACH);
        const bool held =
            fill_bits(type, end).held && (!type_is_float(type) || signbit(end) == signbit(likely));
        ends[i] = fill_bits(type, held ? end : likely).bits[0];
    }
    const bool falls = type_is_float(type) && signbit(likely);
    return (BitRange){fill_bits(type, likely).bits[0], ends[falls], ends[!falls] - ends[falls]};
}

// Counters as narrow as the values let the loop keep up with the cache.
#define DEFINE_COUNT(name, Bits, Counter)                                                                    \
    VECTORISED static void name(const void *values, int64_t count, BitRange range, FillSigns *signs)         \
    {                                                                                                        \
        typedef __typeof__((Bits)0) __attribute__((may_alias)) Value;                                        \
        const Value *at = values;                                                                            \
        for (int64_t done = 0; done < count; done += INT16_MAX + 1) {                                        \
            Counter equal = 0, within = 0;                                                                   \
            for (int64_t i = done, end = min64(count, done + INT16_MAX + 1); i < end; i++) {                 \
                equal = (Counter)(equal + (at[i] == (Bits)range.likely));                                    \
                within = (Counter)(within + ((Bits)(at[i] - (Bits)range.lowest) <= (Bits)range.span));       \
            }                                                                                                \
            signs->likely += (int64_t)equal;                                                                 \
            signs->beside_likely += (int64_t)within - (int64_t)equal;                                        \
        }                                                                                                    \
    }

DEFINE_COUNT(count_8, uint8_t, uint16_t)
DEFINE_COUNT(count_16, uint16_t, uint16_t)
DEFINE_COUNT(count_32, uint32_t, uint32_t)
DEFINE_COUNT(count_64, uint64_t, uint64_t)

// The values of pixels that do not count are no fault.
static int64_t count_in_listed_pixels(const ProbedBlock *probed, double likely)
{
    const Slab *slab = probed->slab;
    memset(probed->scratch, 0, (size_t)(slab->lines * slab->samples));
    for (int64_t i = 0; i < probed->block->pixel_count; i++)
        probed->scratch[block_position(probed->block, i)] = 1;
    const SampleType type = probed->validity->type;
    const Validity as_fill = validity_of(type, &(Nodata){.fill = {{likely}, 1}});
    int64_t found[MAX_BANDS], total = 0;
    memset(found, 0, (size_t)slab->bands * sizeof *found);
    validity_by_band(&as_fill, slab, probed->scratch, found);
    // Only dead and spoilt bands can have NaN here, which would be counted too.
    for (int64_t band = 0; band < slab->bands; band++)
        if (probed->counts->live[band] && !(probed->counts->marks[band] & BAND_SPOILT))
            total += found[band];
    return total;
}

static void count_likely(const ProbedBlock *probed, double likely)
{
    static void (*const counters[])(const void *, int64_t, BitRange, FillSigns *) = {
        [1] = count_8, [2] = count_16, [4] = count_32, [8] = count_64};
    const Slab *slab = probed->slab;
    const SampleType type = probed->validity->type;
    FillSigns *signs = &probed->counts->signs;
    const int64_t pixels = slab->lines * slab->samples;
    counters[type_bytes(type)](slab->values, pixels * slab->bands, range_around(type, likely), signs);
    if (signs->likely && probed->block->pixel_count < pixels)
        signs->likely = count_in_listed_pixels(probed, likely);
}

static bool is_near_miss(const Validity *validity, double value)
{
    return fabs(value - validity->declared) <= NEAR_MISS * fabs(validity->declared);
}

// A declared fill is usually right, so after the first blocks a few values of each are enough.
static void sample_near_misses(FillProbe *probe, const ProbedBlock *probed)
{
    const Block *block = probed->block;
    const Validity *validity = probed->validity;
    const int64_t bands = probed->slab->bands, values = block->pixel_count * bands;
    const int64_t samples = min64(values, probe->sampled < FIRST_SAMPLES ? MANY_SAMPLES : FEW_SAMPLES);
    for (int64_t i = 0; i < samples; i++) {
        const int64_t at = samples == values ? i : (i + block->window.line) * SCATTER % values;
        const int64_t index = block->pixels[at / bands] + at % bands * block->strides.band;
        const double value = sample_minus(block->values, validity->type, index, 0);
        // A dead band holds the declared fill itself.
        if (is_near_miss(validity, value) && !validity_rejects(validity, block->values, index, at % bands))
            signs_vote(&probed->counts->signs, value, 1);
    }
    probed->counts->signs.sampled = samples;
    probe->sampled += samples;
}

// The block's pixels, as some of their good bands show them.
typedef struct {
    const ProbedBlock *probed;
    const char *values;
    size_t size;
    int64_t offsets[COMPARED_BANDS]; // in values
} Comparison;

static bool is_good(const PixelCounts *counts, int64_t band)
{
    return counts->live[band] && !counts->marks[band];
}

// False if there are too few good bands.
static bool choose_compared_bands(Comparison *comparison)
{
    const PixelCounts *counts = comparison->probed->counts;
    const int64_t good = counts_live_bands(counts) - counts_marked_bands(counts, BAND_BAD);
    for (int64_t band = 0, passed = 0, chosen = 0; band < counts->bands; band++) {
        passed += is_good(counts, band);
        while (chosen < COMPARED_BANDS && chosen * (good - 1) / (COMPARED_BANDS - 1) < passed)
            comparison->offsets[chosen++] = band * comparison->probed->block->strides.band;
    }
    return good >= LEAST_BANDS;
}

static const char *value_at(const Comparison *comparison, int64_t pixel, int band)
{
    return comparison->values + (size_t)(pixel + comparison->offsets[band]) * comparison->size;
}

static bool alike(const Comparison *comparison, int64_t a, int64_t b)
{
    for (int band = 0; band < COMPARED_BANDS; band++)
        if (memcmp(value_at(comparison, a, band), value_at(comparison, b, band), comparison->size) != 0)
            return false;
    return true;
}

static uint64_t hash_spectrum(const Comparison *comparison, int64_t pixel)
{
    uint64_t hash = HASH_START;
    for (int band = 0; band < COMPARED_BANDS; band++)
        hash = hash_bytes(hash, value_at(comparison, pixel, band), comparison->size);
    return hash;
}

static RepeatedSpectrum describe_spectrum(const Comparison *comparison, int64_t pixel)
{
    const Block *block = comparison->probed->block;
    const SampleType type = comparison->probed->validity->type;
    PixelCounts *counts = comparison->probed->counts;
    RepeatedSpectrum spectrum = {hash_spectrum(comparison, pixel), .min = INFINITY, .max = -INFINITY};
    const double first = sample_minus(block->values, type, pixel + comparison->offsets[0], 0);
    for (int64_t band = 0; band < counts->bands; band++) {
        const double value = sample_minus(block->values, type, pixel + band * block->strides.band, 0);
        counts->signs.bad_bands_differ |= counts->marks[band] == BAND_BAD && value != first;
        if (is_good(counts, band)) {
            spectrum.min = fmin(spectrum.min, value);
            spectrum.max = fmax(spectrum.max, value);
        }
    }
    return spectrum;
}

static int64_t estimate_copies(const Comparison *comparison, int64_t pixel)
{
    const Block *block = comparison->probed->block;
    const int64_t samples = min64(block->pixel_count, MANY_SAMPLES);
    int64_t found = 0;
    for (int64_t i = 0; i < samples; i++) {
        const int64_t at = samples == block->pixel_count ? i : i * SCATTER % block->pixel_count;
        found += alike(comparison, pixel, block->pixels[at]);
    }
    return found * block->pixel_count / samples;
}

// Fill comes in patches, so this spares all further work on real data.
static bool is_repeated(const Comparison *comparison, int64_t pixel, bool bottom, bool right)
{
    const Block *block = comparison->probed->block;
    const int64_t along = right ? -block->strides.sample : block->strides.sample;
    const int64_t across = bottom ? -block->strides.line : block->strides.line;
    if (block->window.samples > 1 && alike(comparison, pixel, pixel + along))
        return true;
    return block->window.lines > 1 && alike(comparison, pixel, pixel + across);
}

// A border of fill that reaches into a block nearly always takes one of the block's corners.
static void probe_corners(const Comparison *comparison, Window bounds)
{
    const Block *block = comparison->probed->block;
    const Window window = block->window, read = block->read;
    RepeatedSpectrum *corners = comparison->probed->counts->signs.corners;
    for (int corner = 0; corner < 4; corner++) {
        const bool bottom = corner / 2, right = corner % 2;
        const int64_t line = window.line + (bottom ? window.lines - 1 : 0);
        const int64_t sample = window.sample + (right ? window.samples - 1 : 0);
        const int64_t pixel =
            (line - read.line) * block->strides.line + (sample - read.sample) * block->strides.sample;
        if (comparison->probed->groups[(line - read.line) * read.samples + sample - read.sample] ==
                NOT_CHOSEN ||
            !is_repeated(comparison, pixel, bottom, right))
            continue;
        RepeatedSpectrum spectrum = describe_spectrum(comparison, pixel);
        spectrum.in_corner = line == bounds.line + (bottom ? bounds.lines - 1 : 0) &&
                             sample == bounds.sample + (right ? bounds.samples - 1 : 0);
        if (!repeats_find(corners, spectrum.hash))
            spectrum.pixels = estimate_copies(comparison, pixel);
        repeats_add(corners, &spectrum);
    }
}

static bool is_usual_fill(const Validity *validity, double value)
{
    static const double usual[] = {0,         -999,      -9999,     -99999, INT16_MIN, INT16_MIN + 1,
                                   INT32_MIN, INT16_MAX, UINT16_MAX};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (value == usual[i])
            return true;
    return fabs(value) >= 1e30 || is_near_miss(validity, value);
}

// Lost lines lie anywhere. With many bands every pixel is looked at, and with few the time is kept as small.
static inline ALWAYS_INLINE void probe_flats_of_size(const Comparison *comparison, size_t size)
{
    const ProbedBlock *probed = comparison->probed;
    const Block *block = probed->block;
    const char *values = comparison->values;
    RepeatedSpectrum flat = {0};
    const int64_t step = VALUES_PER_FLAT_PROBE / probed->slab->bands | 1;
    for (int64_t i = 0; i < block->pixel_count; i += step) {
        const int64_t pixel = block->pixels[i];
        const char *first = values + (size_t)(pixel + comparison->offsets[0]) * size;
        int band = 1;
        while (band < COMPARED_BANDS &&
               memcmp(first, values + (size_t)(pixel + comparison->offsets[COMPARED_BANDS - band]) * size,
                      size) == 0)
            band++;
        if (band < COMPARED_BANDS)
            continue;
        const double value = sample_minus(values, probed->validity->type, pixel + comparison->offsets[0], 0);
        if (!is_usual_fill(probed->validity, value))
            continue;
        // Only the first of a patch is read in all its bands.
        if (!flat.hash || flat.min != value || flat.max != value)
            flat = describe_spectrum(comparison, pixel);
        flat.pixels = step;
        if (flat.min == flat.max)
            repeats_add(probed->counts->signs.flats, &flat);
    }
}

static void probe_flats(const Comparison *comparison)
{
    // With a constant size, each memcmp is one comparison.
    if (comparison->size == 1)
        probe_flats_of_size(comparison, 1);
    else if (comparison->size == 2)
        probe_flats_of_size(comparison, 2);
    else if (comparison->size == 4)
        probe_flats_of_size(comparison, 4);
    else
        probe_flats_of_size(comparison, 8);
}

void fill_probe_block(FillProbe *probe, const ProbedBlock *probed)
{
    if (!probed->block->pixel_count)
        return;
    if (probe->search.has_likely)
        count_likely(probed, probe->search.likely);
    if (probe->search.near_miss)
        sample_near_misses(probe, probed);
    Comparison comparison = {probed, probed->block->values,
                             .size = (size_t)type_bytes(probed->validity->type)};
    if (probe->search.spectra && choose_compared_bands(&comparison)) {
        probe_corners(&comparison, probe->bounds);
        probe_flats(&comparison);
    }
}
