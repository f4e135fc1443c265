#include "engine/plume/warnings.h"

#include "core/samples.h"
#include "engine/results/warnings.h"
#include "io/map/grid.h"
#include "stream/invalid.h"

#include <inttypes.h>
#include <string.h>

// A flight line that is turned to lie on a map leaves wedges of fill.
#define MOST_FILL_SHARE 0.1

enum { PROBED_PIXELS = 256 };
#define BAND_REACH 25.0 // nm

// Radiance at `longer` nm is under `most` times that at `shorter`, over any ground. In reflectance the fading
// of the sun and the absorption of water vapour have been taken out.
typedef struct {
    double shorter, longer, most;
} RadianceRule;

static const RadianceRule RULES[] = {{650, 2200, 0.3}, {2160, 2470, 0.45}};

bool plume_report(Context *context, const SumsHeader *header, const GasSummary *groups,
                  const PixelCounts *counts, const Error *first_failure, Error *error)
{
    int64_t valid = 0, scored = 0, thin = 0, wild = 0, failed = 0, dead = 0;
    for (const GasSummary *group = groups; group < groups + header->groups; group++) {
        valid += group->count;
        scored += group->failed ? 0 : group->count;
        thin += group->thin;
        wild += group->wild;
        failed += group->failed;
        dead += group->dead > 0;
    }
    context_count(context, header, scored, counts->chosen - scored);
    const Log *log = &context->log;
    warn_of_costly_bands(context, header, counts, valid + wild);
    if (dead)
        log_say(log, LEVEL_NOTICE,
                "%s: %" PRId64 " of the groups go without a band in which they have a dead element",
                header->origin, dead);
    if (thin)
        log_say(log, LEVEL_WARNING,
                "%s: in %" PRId64 " of the groups there are under %d pixels for each of the %" PRId64
                " bands, so much of the gas is taken for background; make the groups larger, or choose fewer "
                "⟦--wavelengths⟧",
                header->origin, thin, GAS_LEAST_PIXELS_PER_BAND, header->bands);
    if (header->column_width &&
        (double)(counts->chosen - counts->seen) > MOST_FILL_SHARE * (double)counts->chosen)
        log_say(log, LEVEL_WARNING,
                "%s: over a tenth of it is fill; if it is orthorectified, its columns mix elements of the "
                "detector, and the map is noisier than in the sensor's geometry",
                header->origin);
    if (wild)
        log_say(log, LEVEL_WARNING,
                "%s: %" PRId64
                " of its pixels are NaN, for values that are hundreds of times those around them",
                header->origin, wild);
    if (failed == header->groups)
        return FAIL(error, STATUS_FILE, "%s%s", failed > 1 ? "no group has a result: " : "",
                    first_failure->text);
    if (failed)
        log_say(log, LEVEL_WARNING,
                "%" PRId64 " of %" PRId64
                " groups are singular or have too few pixels, and so are NaN; the first is %s",
                failed, header->groups, first_failure->text);
    return true;
}

// A cube in the sensor's own geometry has no place on a map, though a product of level 1B may give a rough
// one.
bool plume_check_geometry(const Settings *settings, const Input *input, Error *error)
{
    const Cube *cube = &input->source->cube;
    if (!settings->columns_by_default || !input->header.column_width ||
        (cube->product && strstr(cube->product, "L1B")))
        return true;
    Arena arena = {0};
    MapGrid grid;
    const Georeference *place = &grid.georeference;
    const bool found = source_map_grid(input->source, &grid, &arena, &(Error){0});
    const bool on_a_map = found && ((place->has_transform && place->wkt) ||
                                    (place->unread_keys && strstr(place->unread_keys, "map info")));
    arena_free(&arena);
    if (on_a_map && settings->filter == GAS_SURVEY)
        return FAIL(
            error, STATUS_FILE,
            "%s: has map coordinates, so it is orthorectified, and a survey needs the detector's columns; "
            "use the cube in the sensor's geometry, or give ⟦--columns 1⟧ if they are the detector's",
            cube->path);
    return !on_a_map || FAIL(error, STATUS_FILE,
                             "%s: has map coordinates, so it is orthorectified, and its columns are not the "
                             "detector's; use the cube in the sensor's geometry, or give ⟦--classes⟧ the "
                             "samples of its look-up table, as FILE#1, or ⟦--columns 0⟧ for "
                             "one filter, or ⟦--columns 1⟧ if they are the detector's",
                             cube->path);
}

// Returns the band nearest to the wavelength, or -1 if none is within BAND_REACH.
static int64_t band_near(const Cube *cube, double wavelength)
{
    int64_t nearest = 0;
    for (int64_t band = 0; band < cube->bands; band++)
        if (fabs(cube->wavelengths[band] - wavelength) < fabs(cube->wavelengths[nearest] - wavelength))
            nearest = band;
    return fabs(cube->wavelengths[nearest] - wavelength) <= BAND_REACH ? nearest : -1;
}

// The mean scaled value of one band in the middle of the window; NaN if it has none there.
static bool probe_band(const Input *input, int64_t band, double *mean, Error *error)
{
    const Cube *cube = &input->source->cube;
    const Window bounds = input->selection.bounds;
    const int64_t samples = min64(bounds.samples, PROBED_PIXELS);
    const Window window = {bounds.line + bounds.lines / 2, 1, bounds.sample + (bounds.samples - samples) / 2,
                           samples};
    Validity validity = input->selection.validity;
    validity.bands = &band;
    double values[PROBED_PIXELS], sum = 0, count = 0;
    Reader *reader = input->source->open_reader(input->source, &band, 1, error);
    if (!reader)
        return false;
    const bool read = reader->read(reader, window, values, error);
    reader->close(reader);
    for (int64_t i = 0; read && i < samples; i++)
        if (!validity_rejects(&validity, values, i, 0)) {
            sum += sample_minus(values, cube->type, i, 0);
            count++;
        }
    const BandScaling scaling = cube_scaling(cube, band);
    *mean = sum / count * scaling.gain + scaling.offset;
    return read;
}

bool plume_warn_of_reflectance(const Log *log, const Input *input, Error *error)
{
    const Cube *cube = &input->source->cube;
    for (const RadianceRule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++) {
        const int64_t shorter = band_near(cube, rule->shorter), longer = band_near(cube, rule->longer);
        double bright = 0, dim = 0;
        if (shorter < 0 || longer < 0)
            continue;
        if (!probe_band(input, shorter, &bright, error) || !probe_band(input, longer, &dim, error))
            return false;
        if (bright > 0 && dim > rule->most * bright)
            log_say(log, LEVEL_WARNING,
                    "%s: looks like reflectance, as it is %.0f%% as bright at %.0f nm as at %.0f nm; the "
                    "absorption is for radiance",
                    cube->path, 100 * dim / bright, rule->longer, rule->shorter);
        break;
    }
    return true;
}
