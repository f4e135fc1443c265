#include "engine/input/sensor.h"

#include <inttypes.h>

// Returns the words for how the stored sums differ from the cube, or NULL if they suit it.
static const char *sensor_difference(const SumsHeader *stored, const SumsHeader *cube, Toggle scaled)
{
    if (!headers_share_bands(stored, cube))
        return "bands";
    // A dark frame often has no wavelengths.
    if (stored->wavelengths && cube->wavelengths && !headers_share_wavelengths(stored, cube))
        return "wavelengths";
    const char *const scaling =
        "scaling; give ⟦--scaled⟧ if both are in the same units once each has its own applied";
    // The cubes of these sums were scaled without being asked to, so the units of a cube that has no scale
    // are unknown.
    if (stored->rescaled && !cube->rescaled && !header_has_scaling(cube) && scaled != TOGGLE_ON)
        return scaling;
    // Where the sums are scaled, each side's own gains apply.
    const bool each_its_own =
        stored->scaled || cube->scaled ||
        (header_applies_scale(stored, TOGGLE_AUTO) && headers_can_rescale(stored, cube));
    if (!each_its_own && !headers_share_scaling(stored, cube))
        return scaling;
    return NULL;
}

bool sensor_check(const SumsHeader *stored, const SumsHeader *other, const Context *context, Error *error)
{
    const char *what = sensor_difference(stored, other, context->settings->scaled);
    return !what || FAIL(error, STATUS_FILE, "%s: differs from %s in its %s%s", stored->origin, other->origin,
                         what, headers_band_difference(stored, other).text);
}

// Every column of the window must have a background.
static bool check_columns(const SumsHeader *stored, const Input *input, Error *error)
{
    const Window bounds = input->selection.bounds;
    const int64_t width = stored->column_width;
    if (width && input->header.turned && !stored->turned)
        return FAIL(
            error, STATUS_FILE,
            "%s: its columns may run across the detector of %s, as they did before version 2.0; sum them "
            "again from the product's own file",
            stored->origin, input->header.origin);
    for (int64_t column = bounds.sample + 1; width && column <= bounds.sample + bounds.samples; column++) {
        const int64_t group = lower_bound(stored->ids, stored->groups, column - width + 1);
        if (group == stored->groups || stored->ids[group] > column)
            return FAIL(error, STATUS_FILE,
                        "%s: has no sums for column ⟨%" PRId64 "⟩ of %s; narrow it with ⟦--samples⟧",
                        stored->origin, column, input->header.origin);
    }
    return true;
}

// A class that has no sums is NaN.
static bool check_classes(const SumsHeader *stored, const Log *log, const SumsHeader *cube, Error *error)
{
    if (cube->grouping == GROUPING_CLASSES && cube->names.count &&
        !class_names_equal(stored->names, cube->names))
        return FAIL(error, STATUS_FILE,
                    "%s: its classes are not named as those of %s; draw all the classes in one file",
                    stored->origin, cube->origin);
    int64_t missing = 0, first = 0;
    for (int64_t i = cube->groups - 1; cube->grouping == GROUPING_CLASSES && i >= 0; i--) {
        if (find_rising(stored->ids, stored->groups, cube->ids[i]) >= 0)
            continue;
        missing++;
        first = cube->ids[i];
    }
    if (missing == cube->groups)
        return FAIL(error, STATUS_FILE, "%s: has no sums for any class of %s", stored->origin, cube->origin);
    if (missing)
        log_say(log, LEVEL_WARNING,
                "%s: has no sums for %" PRId64 " of the classes of %s, such as class %" PRId64
                "; their scores are NaN",
                stored->origin, missing, cube->origin, first);
    return true;
}

bool sensor_check_input(const SumsHeader *header, const Context *context, const Input *input, Error *error)
{
    if (!sensor_check(header, &input->header, context, error) || !check_columns(header, input, error))
        return false;
    return check_classes(header, &context->log, &input->header, error);
}

void sensor_share_units(SumsHeader *signal, SumsHeader *noise, Toggle scaled)
{
    signal->scaled = noise->scaled =
        header_applies_scale(signal, scaled) || header_applies_scale(noise, scaled);
}
