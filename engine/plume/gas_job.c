#include "engine/plume/gas_job.h"

#include "engine/results/warnings.h"

#include <inttypes.h>

static const char *describe(const Settings *settings, const Input *input, const char *absorption,
                            AirMass air_mass, Arena *arena, Error *error)
{
    const SumsHeader *header = &input->header;
    const char *filter =
        settings->filter == GAS_SPARSE
            ? arena_format(arena, error, "sparse filter, %" PRId64 " iterations", settings->iterations)
            : arena_format(arena, error, "%s filter", filter_names[settings->filter]);
    const char *groups =
        settings->classes ? "classes" : arena_format(arena, error, "columns %" PRId64, header->column_width);
    const char *shrinkage = settings->shrinkage == SHRINKAGE_AUTO
                                ? "auto"
                                : arena_format(arena, error, "%g", settings->shrinkage);
    const char *path = air_mass.value > 0 ? arena_format(arena, error, "at an air mass of %.3f from %s",
                                                         air_mass.value, air_mass.origin)
                                          : "as it is";
    if (error->status)
        return NULL;
    return arena_format(arena, error,
                        OWN_DESCRIPTION
                        "plume enhancement in ppm m of %s; %s, albedo %s, %s, shrinkage %s, %" PRId64
                        " bands from %.1f to %.1f nm; absorption from %s, %s%s%s",
                        header->origin, filter, settings->albedo ? "on" : "off", groups, shrinkage,
                        header->bands, header->wavelengths[0], header->wavelengths[header->bands - 1],
                        absorption, path, settings->noise_model ? "; noise model from " : "",
                        settings->noise_model ? settings->noise_model : "");
}

static bool describe_pixels(GasJob *job, Error *error)
{
    const SumsHeader *header = &job->input->header;
    job->pixels = (GasPixels){.type = job->input->source->cube.type,
                              .bands = header->bands,
                              .logarithm = job->context->settings->filter == GAS_LOGNORMAL};
    if (!header->scaled)
        return true;
    double *gains = arena_alloc(&job->arena, 2 * header->bands, sizeof *gains, error);
    if (!gains)
        return false;
    for (int64_t band = 0; band < header->bands; band++) {
        gains[band] = header->gains[band] / header->scale_factor;
        gains[header->bands + band] = header->offsets[band] / header->scale_factor;
    }
    job->pixels.gains = gains;
    job->pixels.offsets = gains + header->bands;
    return true;
}

bool gas_job_prepare(GasJob *job, Error *error)
{
    Plume *plume = job->plume;
    if (!gas_inputs_read(&job->gas, job->context, job->input, job->request.smile, plume->air_mass.value,
                         &job->arena, error))
        return false;
    plume->absorption = arena_format(&plume->arena, error, "%s", job->gas.path);
    plume->description =
        describe(job->context->settings, job->input, job->gas.path, plume->air_mass, &plume->arena, error);
    return !error->status && describe_pixels(job, error);
}

bool gas_job_keep_bands(GasJob *job, const bool *kept, Error *error)
{
    const SumsHeader *header = &job->input->header;
    int64_t *bands = arena_alloc(&job->arena, header->bands, sizeof *bands, error), count = 0;
    for (int64_t band = 0; bands && band < header->bands; band++)
        if (kept[band])
            bands[count++] = header->source_bands[band];
    return bands && input_use_bands(job->input, bands, count, error);
}

bool gas_job_drop_dead_bands(GasJob *job, const PixelCounts *counts, Error *error)
{
    const SumsHeader *header = &job->input->header;
    if (!counts_live_bands(counts))
        return FAIL(error, STATUS_FILE, "%s: has no valid pixel in the window and the masks; check %s",
                    header->origin, validity_advice(job->context->settings));
    warn_of_dead_bands(&job->context->log, header, counts, "left out");
    return gas_job_keep_bands(job, counts->live, error);
}
