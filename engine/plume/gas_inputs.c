#include "engine/plume/gas_inputs.h"

#include "analysis/absorption.h"
#include "io/gas/noise_model.h"
#include "io/gas/radiance_table.h"
#include "io/spectrum/spectrum.h"

#include <inttypes.h>
#include <string.h>

// Methane's strongest bands reach 1, and no sensor could see an absorption below this.
#define LEAST_ABSORPTION 1e-4

// The limits of a band's width, in nm. A width outside them is in another unit than the wavelengths.
#define LEAST_FWHM 0.04
#define MOST_FWHM 500.0

bool gas_inputs_files(const Settings *settings, Paths *files, Arena *arena, Error *error)
{
    const char *path = settings->absorption, *header, *data;
    if (settings->noise_model && !paths_add(files, settings->noise_model, arena, error))
        return false;
    if (!path)
        return true;
    if (!radiance_table_is_named(path))
        return spectrum_files(path, files, arena, error);
    if (!radiance_table_files(path, &header, &data, arena, error))
        return false;
    return paths_add(files, header, arena, error) && paths_add(files, data, arena, error);
}

// A band outside the table has no absorption, but still helps to describe the background.
static bool convolve(const GasInputs *gas, const RadianceTable *table, const Log *log, const Input *input,
                     const Cube *cube, Error *error)
{
    const double first = table->wavelengths[0], last = table->wavelengths[table->samples - 1];
    int64_t outside = 0;
    for (int64_t i = 0; i < input->header.bands; i++) {
        const int64_t band = input->header.source_bands[i];
        if (cube->wavelengths[band] < first || cube->wavelengths[band] > last) {
            outside++;
            continue;
        }
        if (cube->fwhm[band] < LEAST_FWHM || cube->fwhm[band] > MOST_FWHM)
            return FAIL(error, STATUS_FILE,
                        "%s: band ⟨%" PRId64
                        "⟩ is %g nm wide; give the fwhm in the same unit as the wavelengths",
                        cube->path, band + 1, cube->fwhm[band]);
        absorption_in_band(table, cube->wavelengths[band], cube->fwhm[band], gas->logs + i * GAS_LEVELS);
        gas->absorption[i] = absorption_slope(gas->logs + i * GAS_LEVELS);
        if (!isfinite(gas->absorption[i]))
            return FAIL(error, STATUS_FILE,
                        "%s: has no radiance in band ⟨%" PRId64 "⟩ of %s, of width %g nm; check its fwhm",
                        gas->path, band + 1, cube->path, cube->fwhm[band]);
    }
    if (outside == input->header.bands)
        return FAIL(
            error, STATUS_FILE,
            "%s: covers %.0f to %.0f nm, and none of the chosen bands of %s; choose other ⟦--wavelengths⟧",
            gas->path, first, last, cube->path);
    if (outside && log)
        log_say(log, LEVEL_NOTICE,
                "%s: covers %.0f to %.0f nm, so the gas is taken not to absorb in %" PRId64 " of the bands",
                gas->path, first, last, outside);
    return true;
}

static bool check_absorption(const GasInputs *gas, int64_t bands, Error *error)
{
    double least = 0, most = 0;
    for (int64_t band = 0; band < bands; band++) {
        least = fmin(least, gas->absorption[band]);
        most = fmax(most, gas->absorption[band]);
    }
    if (fmax(most, -least) < LEAST_ABSORPTION)
        return FAIL(error, STATUS_FILE,
                    "%s: has no absorption in the chosen bands; choose ⟦--wavelengths⟧ where the gas "
                    "absorbs, and give it for 1e5 ppm m",
                    gas->path);
    if (most > -least)
        return FAIL(error, STATUS_FILE,
                    "%s: the absorption has the wrong sign; it must be negative where the gas absorbs",
                    gas->path);
    return true;
}

// A file for another amount than 1e5 ppm m would scale the whole map. Only the size of its values can show
// that.
static bool check_units(const GasInputs *gas, const SumsHeader *header, bool of_methane, Error *error)
{
    // The usual size of the strongest absorption, by wavelength. The first row applies whose range holds the
    // strongest band, and whose peak lies among the bands. Methane reaches about 1.5 in its main window and
    // 0.2 in its weaker one.
    static const struct {
        double from, peak, to, least, most;
    } usual[] = {{2200, 2350, 2400, 0.2, 12},
                 {1625, 1666, 1760, 0.03, 12},
                 {1400, NAN, 2600, 1e-3, 12}, // from here on, of any gas
                 {0, NAN, INFINITY, 0, 1e4}};
    int64_t strongest = 0;
    double first = INFINITY, last = 0;
    for (int64_t band = 0; band < header->bands; band++) {
        strongest = gas->absorption[band] < gas->absorption[strongest] ? band : strongest;
        first = fmin(first, header->wavelengths[band]);
        last = fmax(last, header->wavelengths[band]);
    }
    const double k = gas->absorption[strongest], wavelength = header->wavelengths[strongest];
    size_t row = of_methane ? 0 : 2;
    while (wavelength < usual[row].from || wavelength > usual[row].to || usual[row].peak < first ||
           usual[row].peak > last)
        row++;
    if (-k >= usual[row].least && -k <= usual[row].most)
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: its strongest absorption is %.3g, at %.0f nm, which is too %s for these units; give the "
                "change in log radiance for 1e5 ppm m",
                gas->path, k, wavelength, -k < usual[row].least ? "weak" : "strong");
}

bool gas_inputs_use_table(const Settings *settings)
{
    return !settings->absorption || radiance_table_is_named(settings->absorption);
}

static WantedBands wanted_of(const char *path, const Input *input, const Cube *cube, const bool *needed)
{
    return (WantedBands){path, cube, input->header.source_bands, needed, input->header.bands, .of_gas = true};
}

bool gas_inputs_find_covered(const Settings *settings, const Input *input, bool *covered, Error *error)
{
    double values[MAX_BANDS];
    memset(covered, false, (size_t)input->header.bands);
    if (!spectrum_read(wanted_of(settings->absorption, input, &input->source->cube, covered), values, error))
        return false;
    for (int64_t band = 0; band < input->header.bands; band++)
        covered[band] = !isnan(values[band]);
    return true;
}

// A unit absorption knows nothing of saturation, so the logarithm is taken to be linear.
static bool read_text(const GasInputs *gas, WantedBands wanted, Error *error)
{
    if (!spectrum_read(wanted, gas->absorption, error))
        return false;
    for (int64_t i = 0; i < wanted.band_count * GAS_LEVELS; i++)
        gas->logs[i] = gas->absorption[i / GAS_LEVELS] * GAS_ENHANCEMENTS[i % GAS_LEVELS] / 1e5;
    return true;
}

// Returns the mean of `values` over a group's columns, or `otherwise` if there are none.
static const double *group_mean(const Input *input, int64_t group, const double *values,
                                const double *otherwise, double *mean)
{
    const int64_t bands = input->source->cube.bands;
    Layers one = input->selection.layers;
    one.ids += group;
    one.groups = 1;
    const Window window = layers_columns(&one, input->selection.bounds);
    memset(mean, 0, (size_t)bands * sizeof *mean);
    for (int64_t i = 0; values && i < window.samples * bands; i++)
        mean[i % bands] += values[window.sample * bands + i] / (double)window.samples;
    return values ? mean : otherwise;
}

static bool read_absorption(const GasInputs *gas, const Context *context, const Input *input, Smile smile,
                            double air_mass, const bool *needed, Arena *scratch, Error *error)
{
    const Settings *settings = context->settings;
    const Cube *own = &input->source->cube;
    const bool from_table = gas_inputs_use_table(settings);
    if (from_table && !own->fwhm && !smile.fwhm)
        return FAIL(error, STATUS_FILE,
                    "%s: has no band widths (fwhm), which a radiance table needs; add them, or give the unit "
                    "absorption of its bands as ⟦--absorption⟧",
                    own->path);
    RadianceTable table = {0};
    double *means = arena_alloc(scratch, 2 * own->bands, sizeof *means, error);
    if (!means || (from_table && !radiance_table_read(gas->path, &table, scratch, error)))
        return false;
    if (air_mass > 0)
        absorption_set_air_mass(&table, air_mass);
    // Most of a survey's bands lie outside the table, and are meant to.
    const Log *log = settings->filter == GAS_SURVEY ? NULL : &context->log;
    for (int64_t group = 0; group < (gas->step ? input->header.groups : 1); group++) {
        Cube cube = *own;
        cube.wavelengths = group_mean(input, group, smile.wavelengths, own->wavelengths, means);
        cube.fwhm = group_mean(input, group, smile.fwhm, own->fwhm, means + own->bands);
        const GasInputs one = {gas->path, gas->absorption + group * gas->step,
                               .logs = gas->logs + group * gas->step * GAS_LEVELS};
        const bool read = from_table ? convolve(&one, &table, group ? NULL : log, input, &cube, error)
                                     : read_text(&one, wanted_of(gas->path, input, &cube, needed), error);
        if (!read || !check_absorption(&one, input->header.bands, error))
            return false;
    }
    return from_table || check_units(gas, &input->header, !settings->molar_mass, error);
}

bool gas_inputs_read(GasInputs *gas, const Context *context, const Input *input, Smile smile, double air_mass,
                     Arena *arena, Error *error)
{
    const Settings *settings = context->settings;
    const Cube *cube = &input->source->cube;
    const int64_t bands = input->header.bands;
    if (!cube->wavelengths)
        return FAIL(error, STATUS_FILE, "%s: has no wavelengths, which a gas's absorption needs", cube->path);
    const bool differ = (smile.wavelengths || smile.fwhm) && input->header.column_width;
    const int64_t values = differ ? bands * input->header.groups : bands;
    *gas = (GasInputs){settings->absorption ? settings->absorption : radiance_table_of_methane(arena, error),
                       arena_alloc(arena, values, sizeof(double), error),
                       arena_alloc(arena, values * GAS_LEVELS, sizeof(double), error),
                       .step = differ ? bands : 0};
    bool *needed = arena_alloc(arena, bands, sizeof *needed, error);
    if (error->status)
        return false;
    memset(needed, true, (size_t)bands);
    Arena scratch = {0};
    const bool read = read_absorption(gas, context, input, smile, air_mass, needed, &scratch, error);
    arena_free(&scratch);
    if (!read || !settings->noise_model)
        return read;
    const WantedBands noisy = {settings->noise_model, cube, input->header.source_bands, needed,
                               .band_count = bands};
    gas->noise = arena_alloc(arena, bands, sizeof *gas->noise, error);
    return gas->noise && noise_model_read(noisy, gas->noise, arena, error);
}
