#include "engine/model/target_units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// Snow is about ten times as bright as a dark scene. The usual slips in units are 100 and 10,000.
enum { CLOSE = 2, FAR_OFF = 20 };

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

// Without pixels the ratio is NaN, and the run fails for that.
static bool fits(Likeness likeness)
{
    return !likeness.opposite && !(misfit(likeness) > FAR_OFF);
}

static bool refuse(const Estimator *estimator, const char *name, Likeness likeness, bool both_were_tried,
                   Error *error)
{
    const SumsHeader *header = estimator->header;
    if (likeness.opposite || likeness.ratio == 0)
        return FAIL(error, STATUS_FILE,
                    "%s: is not the spectrum of a surface in %s, as it is 0 or has the other sign; for a "
                    "gas's absorption, use ⟪hsicov plume⟫",
                    name, header->origin);
    const char *why =
        both_were_tried ? ", and fit its other units no better" : ", which has no scale to convert them by";
    if (header->rescaled)
        why = " and the rest of its pool, once scaled";
    else if (!both_were_tried && header_has_scaling(header))
        why = ", whose scale ⟦--no-scaled⟧ has turned off";
    return FAIL(error, STATUS_FILE,
                "%s: its values are about %.3g times %s than those of %s%s; convert the target to the cube's "
                "units, or give ⟦--target-units %s⟧ if it is in them",
                name, misfit(likeness), likeness.ratio > 1 ? "larger" : "smaller", header->origin, why,
                estimator->scaled && (both_were_tried || header->rescaled) ? "scaled" : "stored");
}

// Sets `is_scaled` by the target's size. `has_both` is whether the pixels have stored and scaled units.
static bool find_units(const Estimator *estimator, const Sums *sums, const char *name, const double *target,
                       bool has_both, bool *is_scaled, Error *error)
{
    const Likeness stored = compare(estimator, sums, target, false),
                   scaled = has_both ? compare(estimator, sums, target, true) : stored;
    *is_scaled = has_both && fits(scaled);
    if (!*is_scaled)
        return fits(stored) || refuse(estimator, name, estimator->scaled ? scaled : stored, has_both, error);
    const bool clearly_scaled = !fits(stored) || estimator->settings->scaled == TOGGLE_ON ||
                                !(misfit(scaled) > fmax(CLOSE, misfit(stored) / CLOSE));
    return clearly_scaled || FAIL(error, STATUS_FILE,
                                  "%s: could be in the stored or in the scaled units of %s; give "
                                  "⟦--target-units stored⟧ or ⟦--target-units scaled⟧",
                                  name, sums->header.origin);
}

bool targets_convert(const Estimator *estimator, const Sums *sums, const char *name, double *targets,
                     const float *numbers, int64_t count, Error *error)
{
    const SumsHeader *header = &sums->header;
    double mean[MAX_BANDS];
    memset(mean, 0, (size_t)header->bands * sizeof *mean);
    for (int64_t band = 0; band < header->bands; band++) {
        for (int64_t i = 0; i < count; i++)
            mean[band] += targets[i * header->bands + band] / (double)count;
    }
    const TargetUnits units = estimator->settings->target_units;
    const bool kept_stored =
        !estimator->scaled && (estimator->settings->scaled == TOGGLE_OFF || header->unscaled);
    const bool may_be_scaled = header_has_scaling(header) && (units || !kept_stored);
    bool is_scaled = units == UNITS_SCALED;
    if (units == UNITS_STORED && header->rescaled)
        error_set(error, STATUS_OPTIONS,
                  "%s: the cubes of its pool differ in scale, so the target must be in scaled units",
                  header->origin);
    if (error->status ||
        (!units && !find_units(estimator, sums, name, mean, may_be_scaled, &is_scaled, error)))
        return false;
    for (int64_t i = 0; !units && count > 1 && i < count; i++) {
        const Likeness likeness = compare(estimator, sums, targets + i * header->bands, is_scaled);
        if (fits(likeness))
            continue;
        char place[MESSAGE_BYTES];
        snprintf(place, sizeof place, "%s, target ⟨%" PRId64 "⟩", name, (int64_t)numbers[i]);
        return refuse(estimator, place, likeness, false, error);
    }
    for (int64_t i = 0; may_be_scaled && is_scaled != estimator->scaled && i < count * header->bands; i++) {
        const BandScaling scaling = scaling_of_band(header, i % header->bands);
        if (estimator->scaled)
            targets[i] = (targets[i] * scaling.gain + scaling.offset) / scaling.factor;
        else
            targets[i] = (targets[i] * scaling.factor - scaling.offset) / scaling.gain;
    }
    return true;
}
