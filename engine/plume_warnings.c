#include "engine/plume_warnings.h"

#include "core/samples.h"
#include "engine/warnings.h"
#include "io/source.h"
#include "stream/invalid.h"

#include <inttypes.h>
#include <string.h>

// A flight line that is turned to lie on a map leaves wedges of fill.
#define MOST_FILL_SHARE 0.1

enum { PROBED_PIXELS = 256 };
#define BAND_REACH 25.0 // nm

// `sign` is what makes the cube look so.
static void warn_of_orthorectified(const Log *log, const char *path, const char *sign)
{
    log_say(log, LEVEL_WARNING,
            "%s: looks orthorectified, as %s, so a column may not be one element of the detector; use the "
            "cube in the sensor's geometry with --glt or --ortho, or --columns 0",
            path, sign);
}

// Radiance at `longer` nm is under `most` times that at `shorter`, over any ground. In reflectance the fading
// of the sun and the absorption of water vapour have been taken out.
typedef struct {
    double shorter, longer, most;
} RadianceRule;

static const RadianceRule RULES[] = {{650, 2200, 0.3}, {2160, 2470, 0.45}};

bool plume_report(Context *context, const SumsHeader *header, const GasSummary *groups,
                  const PixelCounts *counts, const Error *first_failure, Error *error)
{
    int64_t valid = 0, scored = 0, thin = 0, near_singular = 0, outshone = 0, failed = 0;
    for (const GasSummary *group = groups; group < groups + header->groups; group++) {
        valid += group->count;
        scored += group->failed ? 0 : group->count;
        thin += group->thin;
        near_singular += group->near_singular;
        outshone += group->outshone;
        failed += group->failed;
    }
    context_count(context, header, scored, counts->chosen - scored);
    const Log *log = &context->log;
    warn_of_fill(log, header->origin, counts);
    warn_of_costly_bands(context, header, counts, valid);
    if (thin)
        log_say(log, LEVEL_WARNING,
                "%s: in %" PRId64 " of the groups there are under %d pixels for each of the %" PRId64
                " bands, so much of the gas is taken for background; make the groups larger, or choose fewer "
                "--wavelengths",
                header->origin, thin, GAS_LEAST_PIXELS_PER_BAND, header->bands);
    if (header->column_width &&
        (double)(counts->chosen - counts->seen) > MOST_FILL_SHARE * (double)counts->chosen)
        warn_of_orthorectified(log, header->origin, "over a tenth of it is fill");
    if (near_singular)
        log_say(log, LEVEL_WARNING,
                "%s: in %" PRId64 " of the groups the covariance is singular to within the rounding of "
                "float32, so the filter takes rounding for signal; use --shrinkage 1e-6",
                header->origin, near_singular);
    if (outshone)
        log_say(
            log, LEVEL_WARNING,
            "%s: in %" PRId64 " of the groups most pixels are black beside the mean, so their enhancement "
            "is NaN or far too large; leave out wild values with --valid-min and --valid-max, or fill with "
            "--nodata",
            header->origin, outshone);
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

// A cube in the sensor's own geometry has no place on a map.
void plume_warn_if_on_a_map(const Log *log, const Input *input)
{
    if (!input->header.column_width || !input->source->cube.file_count)
        return;
    Arena arena = {0};
    Georeference place;
    const bool found = source_georeference(input->source, &place, &arena, &(Error){0});
    const bool has_map_info = place.unread_keys && strstr(place.unread_keys, "map info");
    if (found && (place.has_transform || has_map_info))
        warn_of_orthorectified(log, input->header.origin, "it has map coordinates");
    arena_free(&arena);
}

// The band at that wavelength, or -1.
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
