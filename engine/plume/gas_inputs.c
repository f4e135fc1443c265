#include "engine/plume/gas_inputs.h"

#include "analysis/absorption.h"
#include "io/gas/noise_model.h"
#include "io/gas/radiance_table.h"
#include "io/spectrum/spectrum.h"

#include <inttypes.h>
#include <string.h>

// Methane's strongest bands reach 1, and this is weaker than any that a sensor could see.
#define LEAST_ABSORPTION 1e-4

// In nm. A width outside these is in another unit than the wavelengths.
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
static bool convolve(const GasInputs *gas, const RadianceTable *table, const Context *context,
                     const Input *input, Error *error)
{
    const Cube *cube = &input->source->cube;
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
        gas->absorption[i] = absorption_in_band(table, cube->wavelengths[band], cube->fwhm[band]);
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
    if (outside)
        log_say(&context->log, LEVEL_NOTICE,
                "%s: covers %.0f to %.0f nm, so the gas is taken not to absorb in %" PRId64 " of the bands",
                gas->path, first, last, outside);
    return true;
}

static bool absorption_from_table(const GasInputs *gas, const Context *context, const Input *input,
                                  Error *error)
{
    const Cube *cube = &input->source->cube;
    if (!cube->fwhm)
        return FAIL(error, STATUS_FILE,
                    "%s: has no band widths (fwhm), which a radiance table needs; add them, or give the unit "
                    "absorption of its bands as ⟦--absorption⟧",
                    cube->path);
    Arena arena = {0};
    RadianceTable table;
    const bool ok =
        radiance_table_read(gas->path, &table, &arena, error) && convolve(gas, &table, context, input, error);
    arena_free(&arena);
    return ok;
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
static bool check_units(const GasInputs *gas, const SumsHeader *header, Error *error)
{
    // The first row counts that holds the strongest band, and whose peak lies among the bands. Methane
    // reaches about 1.5 in its window and 0.2 in its weaker one.
    static const struct {
        double from, peak, to, least, most;
    } usual[] = {{2200, 2350, 2400, 0.2, 12},
                 {1625, 1666, 1760, 0.03, 12},
                 {1400, NAN, 2600, 1e-3, 12},
                 {0, NAN, INFINITY, 0, 1e4}};
    int64_t strongest = 0;
    double first = INFINITY, last = 0;
    for (int64_t band = 0; band < header->bands; band++) {
        strongest = gas->absorption[band] < gas->absorption[strongest] ? band : strongest;
        first = fmin(first, header->wavelengths[band]);
        last = fmax(last, header->wavelengths[band]);
    }
    const double k = gas->absorption[strongest], wavelength = header->wavelengths[strongest];
    size_t row = 0;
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

bool gas_inputs_read(GasInputs *gas, const Context *context, const Input *input, Arena *arena, Error *error)
{
    const Settings *settings = context->settings;
    const Cube *cube = &input->source->cube;
    const int64_t bands = input->header.bands;
    if (!cube->wavelengths)
        return FAIL(error, STATUS_FILE, "%s: has no wavelengths, which a gas's absorption needs", cube->path);
    *gas = (GasInputs){settings->absorption ? settings->absorption : radiance_table_of_methane(arena, error),
                       arena_alloc(arena, bands, sizeof(double), error), NULL};
    bool *needed = arena_alloc(arena, bands, sizeof *needed, error);
    if (error->status)
        return false;
    memset(needed, true, (size_t)bands);
    const int64_t *chosen = input->header.source_bands;
    const WantedBands absorbing = {gas->path, cube, chosen, needed, bands, .of_gas = true};
    const bool read = radiance_table_is_named(gas->path) ? absorption_from_table(gas, context, input, error)
                                                         : spectrum_read(absorbing, gas->absorption, error);
    if (!read || !check_absorption(gas, bands, error))
        return false;
    if (!radiance_table_is_named(gas->path) && !check_units(gas, &input->header, error))
        return false;
    if (!settings->noise_model)
        return true;
    const WantedBands noisy = {settings->noise_model, cube, chosen, needed, .band_count = bands};
    gas->noise = arena_alloc(arena, bands, sizeof *gas->noise, error);
    return gas->noise && noise_model_read(noisy, gas->noise, arena, error);
}
