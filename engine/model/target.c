#include "engine/model/target.h"

#include "io/spectrum/spectrum.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

// Snow is about ten times as bright as a dark scene. The usual slips in units are 100 and 10,000.
enum { CLOSE = 2, FAR_OFF = 20 };

// A band that is not `needed` may be missing from the file.
static double *read_bands(const char *name, const Cube *cube, const SumsHeader *header, const bool *needed,
                          Arena *arena, Error *error)
{
    double *target = arena_alloc(arena, header->bands, sizeof *target, error);
    const WantedBands wanted = {name, cube, header->source_bands, needed, .band_count = header->bands};
    if (!target || !spectrum_read(wanted, target, error))
        return NULL;
    return target;
}

bool target_prepare(const char *name, Input *input, Error *error)
{
    Paths files = {0};
    if (!spectrum_files(name, &files, &input->arena, error) || !input_watch(input, files, error))
        return false;
    struct stat file;
    if (stat(name, &file) == 0 && !S_ISREG(file.st_mode))
        return true;
    Arena arena = {0};
    const bool *needed = arena_alloc(&arena, input->header.bands, sizeof *needed, error);
    const bool ok = needed && read_bands(name, &input->source->cube, &input->header, needed, &arena, error);
    arena_free(&arena);
    return ok;
}

// What sums know of the bands of their cube.
static bool describe_cube(const SumsHeader *header, Cube *cube, Arena *arena, Error *error)
{
    *cube = (Cube){.path = header->origin, .bands = header->cube_bands};
    if (!header->wavelengths)
        return true;
    double *wavelengths = arena_alloc(arena, cube->bands, sizeof *wavelengths, error);
    for (int64_t band = 0; wavelengths && band < cube->bands; band++) {
        const int64_t place = header_find_band(header, band);
        wavelengths[band] = place < 0 ? NAN : header->wavelengths[place];
    }
    cube->wavelengths = wavelengths;
    return wavelengths;
}

static double *read_file(const Estimator *estimator, const Input *input, Arena *arena, Error *error)
{
    Cube described;
    if (!input && !describe_cube(estimator->header, &described, arena, error))
        return NULL;
    return read_bands(estimator->settings->target, input ? &input->source->cube : &described,
                      estimator->header, estimator->counts.live, arena, error);
}

static double *copy_values(const Estimator *estimator, TargetSource source, Arena *arena, Error *error)
{
    const SumsHeader *header = estimator->header;
    if (source.size != header->bands && source.size != header->cube_bands)
        error_set(error, STATUS_OPTIONS, "the target has %" PRId64 " values, and the cube %" PRId64 " bands",
                  source.size, header->cube_bands);
    double *target = arena_alloc(arena, header->bands, sizeof *target, error);
    for (int64_t band = 0; !error->status && band < header->bands; band++) {
        if (estimator->counts.live[band])
            target[band] = source.values[source.size == header->bands ? band : header->source_bands[band]];
        if (!isfinite(target[band]))
            error_set(error, STATUS_OPTIONS, "the target has no finite value in band ⟨%" PRId64 "⟩",
                      header->source_bands[band] + 1);
    }
    return error->status ? NULL : target;
}

// How the target compares with the pixels, where both are taken to be in the same units.
typedef struct {
    double ratio;  // of their root mean squares
    bool opposite; // the pixels lie well to one side of 0, and the target to the other
} Likeness;

static BandScaling scaling_of_band(const SumsHeader *header, int64_t band)
{
    return (BandScaling){header->gains[band], header->offsets[band], header->scale_factor};
}

// It takes the pixels of all the groups in memory, as one class may be much darker than the rest.
static Likeness compare(const Estimator *estimator, const Sums *sums, const double *target, bool scaled)
{
    double target_squares = 0, pixel_squares = 0, mean_squares = 0, products = 0;
    for (const Moments *group = sums->moments; group < sums->moments + sums->held_groups; group++) {
        const double count = (double)moments_count(group);
        for (int64_t band = 0; count > 0 && band < group->bands; band++) {
            if (!estimator->counts.live[band])
                continue;
            const BandScaling scaling = scaled ? scaling_of_band(&sums->header, band) : NO_SCALING;
            double mean, variance;
            moments_of_band(group, band, &mean, &variance);
            mean = (mean * scaling.gain + scaling.offset) / scaling.factor;
            target_squares += count * target[band] * target[band];
            products += count * target[band] * mean;
            mean_squares += count * mean * mean;
            pixel_squares += count * (mean * mean + variance * pow(scaling.gain / scaling.factor, 2));
        }
    }
    return (Likeness){sqrt(target_squares / pixel_squares), products < 0 && 2 * mean_squares > pixel_squares};
}

// How many times too large or too small the target is.
static double misfit(Likeness likeness)
{
    return fmax(likeness.ratio, 1 / likeness.ratio);
}

static const char *name_of(const Estimator *estimator)
{
    return estimator->settings->target ? estimator->settings->target : "the target";
}

// Without pixels the ratio is NaN, and the run fails for that.
static bool fits(Likeness likeness)
{
    return !likeness.opposite && !(misfit(likeness) > FAR_OFF);
}

static bool refuse(const Estimator *estimator, Likeness likeness, bool both_were_tried, Error *error)
{
    const SumsHeader *header = estimator->header;
    if (likeness.opposite || likeness.ratio == 0)
        return FAIL(error, STATUS_FILE,
                    "%s: is not the spectrum of a surface in %s, as it is 0 or has the other sign; for a "
                    "gas's absorption, use ⟪hsicov plume⟫",
                    name_of(estimator), header->origin);
    const char *why =
        both_were_tried ? ", and fit its other units no better" : ", which has no scale to convert them by";
    if (header->rescaled)
        why = " and the rest of its pool, once scaled";
    else if (!both_were_tried && header_has_scaling(header))
        why = ", whose scale ⟦--no-scaled⟧ has turned off";
    return FAIL(error, STATUS_FILE,
                "%s: its values are about %.3g times %s than those of %s%s; convert the target to the cube's "
                "units, or give ⟦--target-units %s⟧ if it is in them",
                name_of(estimator), misfit(likeness), likeness.ratio > 1 ? "larger" : "smaller",
                header->origin, why,
                estimator->scaled && (both_were_tried || header->rescaled) ? "scaled" : "stored");
}

// Sets `is_scaled` by the target's size. `has_both` is whether the pixels have stored and scaled units.
static bool find_units(const Estimator *estimator, const Sums *sums, const double *target, bool has_both,
                       bool *is_scaled, Error *error)
{
    const Likeness stored = compare(estimator, sums, target, false),
                   scaled = compare(estimator, sums, target, has_both);
    *is_scaled = has_both && fits(scaled);
    if (!*is_scaled)
        return fits(stored) || refuse(estimator, estimator->scaled ? scaled : stored, has_both, error);
    const bool clearly_scaled = !fits(stored) || estimator->settings->scaled == TOGGLE_ON ||
                                !(misfit(scaled) > fmax(CLOSE, misfit(stored) / CLOSE));
    return clearly_scaled || FAIL(error, STATUS_FILE,
                                  "%s: could be in the stored or in the scaled units of %s; give "
                                  "⟦--target-units stored⟧ or ⟦--target-units scaled⟧",
                                  name_of(estimator), sums->header.origin);
}

bool target_units_change_angles(const SumsHeader *header)
{
    bool differ = false;
    for (int64_t band = 0; band < header->bands; band++)
        differ |= header->gains[band] != header->gains[0] || header->offsets[band] != 0;
    return differ;
}

const double *target_find(const Estimator *estimator, const Sums *sums, TargetSource source, Arena *arena,
                          Error *error)
{
    double *target = source.values ? copy_values(estimator, source, arena, error)
                                   : read_file(estimator, source.input, arena, error);
    error->of_file = !target && !source.values;
    if (!target ||
        (source.only_direction && !(estimator->scaled && target_units_change_angles(estimator->header))))
        return target;
    const SumsHeader *header = &sums->header;
    const TargetUnits units = estimator->settings->target_units;
    const bool kept_stored =
        !estimator->scaled && (estimator->settings->scaled == TOGGLE_OFF || header->unscaled);
    const bool may_be_scaled = header_has_scaling(header) && (units || !kept_stored);
    bool is_scaled = units == UNITS_SCALED;
    if (units == UNITS_STORED && header->rescaled)
        error_set(error, STATUS_OPTIONS,
                  "%s: the cubes of its pool differ in scale, so the target must be in scaled units",
                  header->origin);
    if (error->status || (!units && !find_units(estimator, sums, target, may_be_scaled, &is_scaled, error)))
        return NULL;
    for (int64_t band = 0; may_be_scaled && is_scaled != estimator->scaled && band < header->bands; band++) {
        const BandScaling scaling = scaling_of_band(header, band);
        if (estimator->scaled)
            target[band] = (target[band] * scaling.gain + scaling.offset) / scaling.factor;
        else
            target[band] = (target[band] * scaling.factor - scaling.offset) / scaling.gain;
    }
    return target;
}
