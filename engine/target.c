#include "engine/target.h"

#include "io/spectrum/spectrum.h"

#include <math.h>
#include <sys/stat.h>

// Snow is about ten times as bright as a dark scene. The usual slips in units are 100 and 10,000.
enum { FAR_OFF = 20 };

// A band that is not `needed` may be missing from the file.
static const double *read_bands(Log log, const char *name, const Cube *cube, const SumsHeader *header,
                                const bool *needed, Arena *arena, Error *error)
{
    double *target = arena_alloc(arena, header->bands, sizeof *target, error);
    const WantedBands wanted = {name, cube, header->source_bands, needed, header->bands, .log = log};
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
    const bool ok =
        needed && read_bands((Log){0}, name, &input->source->cube, &input->header, needed, &arena, error);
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

const double *target_read(const Log *log, const char *name, const Input *input, const Sums *sums,
                          Arena *arena, Error *error)
{
    PixelCounts counts;
    Cube described;
    if (!sums_total_counts(sums, &counts, arena, error))
        return NULL;
    if (!input && !describe_cube(&sums->header, &described, arena, error))
        return NULL;
    return read_bands(*log, name, input ? &input->source->cube : &described, &sums->header, counts.live,
                      arena, error);
}

void warn_about_target(const Log *log, const Estimator *estimator, const Sums *sums, const double *target)
{
    Estimate estimate = {0};
    int64_t held = 0;
    while (held < sums->held_groups &&
           estimator_run(estimator, sums, held, &estimate, &(Error){0}) != OUTCOME_DONE)
        held++;
    if (held >= sums->held_groups)
        return;
    const int64_t bands = sums->header.bands;
    double highest = -INFINITY, target_squares = 0, cube_squares = 0;
    for (int64_t band = 0; band < bands; band++) {
        if (!estimator->counts.live[band])
            continue;
        highest = fmax(highest, target[band]);
        target_squares += target[band] * target[band];
        cube_squares += estimate.mean[band] * estimate.mean[band] + estimate.covariance[band * bands + band];
    }
    const char *name = estimator->settings->target ? estimator->settings->target : "the target";
    const double ratio = sqrt(target_squares / cube_squares);
    if (highest <= 0)
        log_say(log, LEVEL_WARNING,
                "%s: has no value above 0, but is taken as the spectrum of a surface; for a gas's "
                "absorption, use hsicov plume",
                name);
    else if (ratio > FAR_OFF || ratio < 1.0 / FAR_OFF)
        log_say(log, LEVEL_WARNING,
                "%s: its values are about %.0f times %s than those of %s; %s --scaled, or give the target in "
                "the cube's units",
                name, fmax(ratio, 1 / ratio), ratio > 1 ? "larger" : "smaller", sums->header.origin,
                estimator->scaled ? "leave out" : "add");
}
