#include "stream/fill_probe.h"

#include "base/hash.h"
#include "core/samples.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_BANDS = 3, // in fewer, real pixels are often flat or alike

    LIKELY_REACH = 64, // other values this close to the likely fill show that it lies among the data
    VALUES_PER_FLAT_PROBE = 64,
    MANY_SAMPLES = 512,
    FEW_SAMPLES = 32,
    FIRST_SAMPLES = 2048,
    MOST_FETCHED_FLATS = 16,
};

#define SCATTER 2654435761 // a prime, whose multiples fall all over a block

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

// Fill does no harm in a pixel that is left out anyway, so this counts it in the others.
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
    if (slab->on_card) {
        signs->likely = slab->on_card->reports->likely;
        signs->beside_likely = slab->on_card->reports->around_likely - signs->likely;
    } else {
        counters[type_bytes(type)](slab->values, pixels * slab->bands, range_around(type, likely), signs);
    }
    if (signs->likely && probed->block->pixel_count < pixels)
        signs->likely = count_in_listed_pixels(probed, likely);
}

Inspection fill_probe_search(const FillProbe *probe, const Validity *validity, BitRange *room)
{
    if (probe->search.has_likely)
        *room = range_around(validity->type, probe->search.likely);
    return (Inspection){.rule = validity,
                        .likely = probe->search.has_likely ? room : NULL,
                        .finds_near_misses = probe->search.near_miss};
}

// The values of one pixel.
typedef struct {
    const void *values;
    int64_t first, step;
} ProbedPixel;

static PixelReport report_of(const ProbedBlock *probed, int64_t pixel)
{
    return card_slab_pixels(probed->slab->on_card)[block_position_at(probed->block, (uint32_t)pixel)];
}

static ProbedPixel pixel_of(const ProbedBlock *probed, int64_t pixel)
{
    const Block *block = probed->block;
    if (probed->slab->on_card)
        return (ProbedPixel){
            card_slab_spectrum(probed->slab->on_card, block_position_at(block, (uint32_t)pixel)), 0, 1};
    return (ProbedPixel){block->values, pixel, block->strides.band};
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
        if (probed->slab->on_card &&
            !(report_of(probed, block->pixels[at / bands]).counts & REPORT_NEAR_MISS))
            continue;
        const ProbedPixel pixel = pixel_of(probed, block->pixels[at / bands]);
        const int64_t index = pixel.first + at % bands * pixel.step;
        const double value = sample_minus(pixel.values, validity->type, index, 0);
        // A dead band holds the declared fill itself.
        if (is_near_miss(validity, value) && !validity_rejects(validity, pixel.values, index, at % bands))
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

// Returns false if there are too few good bands.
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
    if (comparison->probed->slab->on_card)
        return report_of(comparison->probed, a).digest == report_of(comparison->probed, b).digest;
    for (int band = 0; band < COMPARED_BANDS; band++)
        if (memcmp(value_at(comparison, a, band), value_at(comparison, b, band), comparison->size) != 0)
            return false;
    return true;
}

static uint64_t hash_spectrum(const Comparison *comparison, int64_t pixel)
{
    if (comparison->probed->slab->on_card)
        return hash_number(HASH_START, report_of(comparison->probed, pixel).digest);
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
    const ProbedPixel own = pixel_of(comparison->probed, pixel);
    const double first = sample_minus(own.values, type,
                                      own.first + comparison->offsets[0] / block->strides.band * own.step, 0);
    for (int64_t band = 0; band < counts->bands; band++) {
        const double value = sample_minus(own.values, type, own.first + band * own.step, 0);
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

// The card has marked the pixels that are one usual fill value in the compared bands. Each kind is fetched
// once.
static void probe_flats_on_card(const Comparison *comparison)
{
    const ProbedBlock *probed = comparison->probed;
    const Slab *slab = probed->slab;
    const Strides strides = probed->block->strides;
    const PixelReport *reports = card_slab_pixels(slab->on_card);
    uint32_t digests[MOST_FETCHED_FLATS];
    RepeatedSpectrum flats[MOST_FETCHED_FLATS];
    int count = 0;
    for (int64_t i = 0; i < slab->lines * slab->samples; i++) {
        if (!(reports[i].digest & 1) || probed->groups[i] == NOT_CHOSEN)
            continue;
        int found = 0;
        while (found < count && digests[found] != reports[i].digest)
            found++;
        if (found == count && count < MOST_FETCHED_FLATS) {
            digests[count] = reports[i].digest;
            flats[count++] = describe_spectrum(comparison, i / slab->samples * strides.line +
                                                               i % slab->samples * strides.sample);
        }
        if (found < count)
            flats[found].pixels++;
    }
    for (const RepeatedSpectrum *flat = flats; flat < flats + count; flat++)
        if (flat->min == flat->max && is_usual_fill(probed->validity, flat->min))
            repeats_add(probed->counts->signs.flats, flat);
}

static void probe_flats(const Comparison *comparison)
{
    // With a constant size, each memcmp is one comparison.
    if (comparison->probed->slab->on_card)
        probe_flats_on_card(comparison);
    else if (comparison->size == 1)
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
