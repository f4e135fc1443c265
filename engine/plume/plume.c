#include "engine/plume/plume.h"

#include "base/clock.h"
#include "core/memory_source.h"
#include "engine/plume/air_mass.h"
#include "engine/plume/groups.h"
#include "engine/plume/survey.h"
#include "engine/plume/warnings.h"
#include "io/source.h"

#include <string.h>

static bool drop_bad_bands(GasJob *job, Error *error)
{
    const SumsHeader *header = &job->input->header;
    const bool *good = job->input->selection.good;
    if (!good)
        return input_check_bad_band_list(job->input, error);
    bool kept[MAX_BANDS] = {false}, any = false;
    for (int64_t band = 0; band < header->bands; band++) {
        kept[band] = good[header->source_bands[band]];
        any |= kept[band];
    }
    if (!any)
        return FAIL(error, STATUS_FILE,
                    "%s: all the chosen bands are marked bad; give ⟦--bands all⟧ to use them",
                    header->origin);
    return gas_job_keep_bands(job, kept, error);
}

// A survey's own window is wider than most files of an absorption, and the gas may absorb beyond their ends.
static bool drop_uncovered_bands(GasJob *job, Error *error)
{
    const Settings *settings = job->context->settings;
    if (settings->filter != GAS_SURVEY || !settings->wavelengths.of_methane || gas_inputs_use_table(settings))
        return true;
    bool covered[MAX_BANDS];
    if (!gas_inputs_find_covered(settings, job->input, covered, error))
        return false;
    return !memchr(covered, true, (size_t)job->input->header.bands) ||
           gas_job_keep_bands(job, covered, error);
}

static bool watch_gas_files(GasJob *job, Error *error)
{
    Paths files = {0};
    return gas_inputs_files(job->context->settings, &files, &job->input->arena, error) &&
           input_watch(job->input, files, error);
}

// A map in ppm m has no stored units to be in, so the file's scale is always applied. One gain for all the
// bands cancels, except in a noise model.
static bool check_no_scaled(const Settings *settings, const SumsHeader *header, Error *error)
{
    const bool scale_matters = header_bands_differ_in_scale(header) || header->offsets[0] != 0 ||
                               (settings->noise_model && header_has_scaling(header));
    return settings->scaled != TOGGLE_OFF || !scale_matters ||
           FAIL(error, STATUS_OPTIONS,
                "%s: its gains or offsets change a map in ppm m, so they must be applied; leave out "
                "⟦--no-scaled⟧, or mend them if they are wrong",
                header->origin);
}

// `product` is the source that says how the cube was seen.
static bool map_cube(GasJob *job, const Source *product, Error *error)
{
    const Settings *settings = job->context->settings;
    Plume *plume = job->plume;
    const Cube *cube = &job->input->source->cube;
    if ((cube_has_scaling(cube) || cube->unusable.scaling) && !input_use_scaling(job->input, error))
        return false;
    if (!plume_check_geometry(settings, job->input, error) || !drop_bad_bands(job, error))
        return false;
    if (!watch_gas_files(job, error) || !drop_uncovered_bands(job, error))
        return false;
    if (!check_no_scaled(settings, &job->input->header, error) ||
        !air_mass_find(job->context, job->input, product, &plume->air_mass, &plume->arena, error))
        return false;
    plume->list.pixel_size = settings->pixel_size ? settings->pixel_size : product->cube.viewing.pixel_size;
    if (!(settings->filter == GAS_SURVEY ? survey_map(job, error) : groups_map(job, error)))
        return false;
    return !job->sink->finish || job->sink->finish(job->sink, error);
}

bool plume_run(Context *context, Input *input, PlumeRequest request, Sink *sink, Plume *plume, Error *error)
{
    *plume = (Plume){0};
    if (!memory_source_refuse(&input->source->cube, "plume", error))
        return false;
    if (device_must_be_gpu(&context->settings->device))
        return FAIL(error, STATUS_OPTIONS, "plume runs on the CPU only; use ⟦--device auto⟧");
    GasJob job = {context, input, sink, plume, .request = request};
    // Pixels in memory need not have come from a cube that hsicov can open.
    Source *origin = request.origin ? source_open(request.origin, NULL, &(Error){0}) : NULL;
    const bool ok = map_cube(&job, origin ? origin : input->source, error);
    context->facts.total_seconds = clock_seconds() - context->started;
    if (origin)
        origin->close(origin);
    arena_free(&job.arena);
    return watch_conclude(input->watch, error) && ok;
}

PlumeSummary plume_summary(const Plume *plume, const Context *context, const Input *input)
{
    const Window window = input->selection.bounds;
    const int64_t chosen = context->facts.count + context->facts.rejected;
    return (PlumeSummary){.settings = context->settings,
                          .header = &input->header,
                          .absorption = plume->absorption,
                          .description = plume->description,
                          .groups = plume->groups,
                          .masked = window.lines * window.samples - chosen,
                          .air_mass = plume->air_mass,
                          .list = context->settings->filter == GAS_SURVEY ? &plume->list : NULL};
}

void plume_free(Plume *plume)
{
    locator_close(&plume->locator);
    arena_free(&plume->arena);
}
