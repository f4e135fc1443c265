#include "engine/plume/air_mass.h"

#include "engine/plume/gas_inputs.h"
#include "io/gas/plane.h"
#include "io/source.h"

#include <inttypes.h>
#include <math.h>

#define DEGREE (M_PI / 180)

enum { OBS_VIEW_ZENITH = 2, OBS_SUN_ZENITH = 4, OBS_LEAST_BANDS = 10, OBS_MOST_BANDS = 12 };

// The Astronomical Almanac's formulae of low precision, which are right to about 0.01 degrees.
static double sun_zenith_at(double time, double longitude, double latitude)
{
    const double days = (time - 946728000) / 86400, anomaly = (357.528 + 0.9856003 * days) * DEGREE;
    const double along =
        (280.460 + 0.9856474 * days + 1.915 * sin(anomaly) + 0.020 * sin(2 * anomaly)) * DEGREE;
    const double tilt = (23.439 - 4e-7 * days) * DEGREE, declination = asin(sin(tilt) * sin(along));
    const double hour_angle = (280.46061837 + 360.98564736629 * days + longitude) * DEGREE -
                              atan2(cos(tilt) * sin(along), cos(along));
    return acos(sin(latitude * DEGREE) * sin(declination) +
                cos(latitude * DEGREE) * cos(declination) * cos(hour_angle)) /
           DEGREE;
}

static bool read_geometry(const Context *context, Input *input, AirMass *air_mass, Arena *arena, Error *error)
{
    const Cube *cube = &input->source->cube;
    const char *path = path_expand(context->settings->geometry, cube->name ? cube->name : "", arena, error);
    Source *source = path ? source_open(path, NULL, error) : NULL;
    if (!source)
        return false;
    const Cube *own = &source->cube;
    if (own->bands < OBS_LEAST_BANDS || own->bands > OBS_MOST_BANDS)
        error_set(error, STATUS_FILE,
                  "%s: has %" PRId64 " bands, and an OBS file has 11; give that as ⟦--geometry⟧", path,
                  own->bands);
    // An array in memory may be a part of its granule.
    if (cube->file_count && (own->lines != cube->lines || own->samples != cube->samples))
        error_set(error, STATUS_FILE, "%s: is not of the size of %s; give its own OBS file as ⟦--geometry⟧",
                  path, cube->path);
    const Window window =
        cube->file_count ? input->selection.bounds : (Window){0, own->lines, 0, own->samples};
    air_mass->origin = path;
    const bool ok = !error->status && context_admit(context, source, &input->watch, &input->arena, error) &&
                    plane_mean(source, OBS_SUN_ZENITH, window, &air_mass->sun_zenith, error) &&
                    plane_mean(source, OBS_VIEW_ZENITH, window, &air_mass->view_zenith, error);
    source->close(source);
    return ok;
}

// Sets `value` to the mean of one of the product's arrays. A NULL `name` leaves it as it is.
static bool read_array(const Cube *cube, const char *name, Window window, double *value, Error *error)
{
    Source *source = name ? plane_open(cube, name, error) : NULL;
    if (!source)
        return !name;
    const bool ok = plane_mean(source, 0, window, value, error);
    source->close(source);
    return ok;
}

static bool read_product(const Cube *cube, Window window, AirMass *air_mass, Error *error)
{
    const Viewing *viewing = &cube->viewing;
    *air_mass = (AirMass){.sun_zenith = viewing->sun_zenith, .view_zenith = viewing->view_zenith};
    if (viewing->has_sun || viewing->sun_zeniths) {
        air_mass->origin = "the product's angles";
        return read_array(cube, viewing->sun_zeniths, window, &air_mass->sun_zenith, error) &&
               read_array(cube, viewing->view_zeniths, window, &air_mass->view_zenith, error);
    }
    if (!viewing->time || !viewing->longitudes)
        return true;
    // Longitudes have no mean across the date line, so one pixel stands for the place.
    const Window middle = {window.line + window.lines / 2, 1, window.sample + window.samples / 2, 1};
    double longitude = NAN, latitude = NAN;
    if (!read_array(cube, viewing->longitudes, middle, &longitude, error) ||
        !read_array(cube, viewing->latitudes, middle, &latitude, error))
        return false;
    air_mass->origin = "the product's time and place";
    air_mass->sun_zenith = sun_zenith_at(viewing->time, longitude, latitude);
    return true;
}

bool air_mass_find(const Context *context, Input *input, const Source *product, AirMass *air_mass,
                   Arena *arena, Error *error)
{
    const Settings *settings = context->settings;
    const Cube *cube = &product->cube;
    const bool asked = settings->has_sun_zenith || settings->has_view_zenith || settings->geometry;
    *air_mass = (AirMass){0};
    if (settings->no_air_mass)
        return true;
    if (!gas_inputs_use_table(settings) || settings->molar_mass)
        return !asked || FAIL(error, STATUS_OPTIONS,
                              "%s: only a radiance table of methane can be rescaled to an air mass; give the "
                              "absorption for the scene's own path, and leave out the angles",
                              settings->absorption);
    const Window window =
        product == input->source ? input->selection.bounds : (Window){0, cube->lines, 0, cube->samples};
    if (settings->geometry ? !read_geometry(context, input, air_mass, arena, error)
                           : !read_product(cube, window, air_mass, error))
        return false;
    if (settings->has_sun_zenith) {
        air_mass->sun_zenith = settings->sun_zenith;
        air_mass->origin = "the options";
    }
    if (settings->has_view_zenith)
        air_mass->view_zenith = settings->view_zenith;
    if (!air_mass->origin)
        return !asked || FAIL(error, STATUS_OPTIONS, "%s: does not say where the sun was; add ⟦--sun-zenith⟧",
                              cube->path);
    const double sun = air_mass->sun_zenith, view = air_mass->view_zenith;
    if (!(sun >= 0 && sun <= MOST_ZENITH && fabs(view) <= MOST_ZENITH))
        return FAIL(
            error, STATUS_FILE,
            "%s: by %s, the sun is %.1f and the sensor %.1f degrees from the zenith, and the limit is %d; "
            "give ⟦--sun-zenith⟧ and ⟦--view-zenith⟧, or ⟦--no-air-mass⟧",
            cube->path, air_mass->origin, sun, view, MOST_ZENITH);
    air_mass->value = 1 / cos(sun * DEGREE) + 1 / cos(view * DEGREE);
    log_say(&context->log, LEVEL_NOTICE, "%s: the air mass is %.2f, from %s", cube->path, air_mass->value,
            air_mass->origin);
    return true;
}
