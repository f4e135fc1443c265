// Takes a spectrum from an ENVI spectral library, which opens as a cube with a line for each spectrum.
#include "io/spectrum/points.h"

#include "io/common/metadata.h"
#include "io/envi/header_keys.h"
#include "io/source.h"

#include <string.h>

// A list of another length cannot be matched to the spectra, so they are then nameless.
static bool read_names(const Cube *cube, Paths *names, Arena *arena, Error *error)
{
    Header header;
    *names = (Paths){arena_alloc(arena, cube->lines + 1, sizeof(char *), error), 0};
    if (!names->items || !header_read(cube->files[1], &header, arena, error))
        return false;
    const char *list = header.entries[KEY_SPECTRA_NAMES].value;
    char *rest = arena_format(arena, error, "%s", list ? list : "");
    if (!rest)
        return false;
    while (rest && *rest && names->count <= cube->lines) {
        char *name = strsep(&rest, ","), *end = strchr(name, '\0');
        while (end > name && strchr(" \n", end[-1]))
            *--end = '\0';
        names->items[names->count++] = name + strspn(name, " \n");
    }
    for (int64_t i = 0; names->count != cube->lines && i < cube->lines; i++)
        names->items[i] = "";
    names->count = cube->lines;
    return true;
}

static void scale_points(const Cube *cube, const double *stored, const Spectrum *spectrum)
{
    for (int64_t i = 0; i < cube->bands; i++) {
        const double value = stored[i];
        const bool is_gap =
            is_deleted(value) || is_fill_value(cube, i, value) || (cube->good && !cube->good[i]);
        const BandScaling scaling = cube_scaling(cube, i);
        spectrum->points[i].wavelength = cube->wavelengths ? cube->wavelengths[i] : 0;
        spectrum->points[i].value = is_gap ? NAN : (value * scaling.gain + scaling.offset) / scaling.factor;
    }
}

static bool read_spectrum(const Source *source, const char *pick, Spectrum *spectrum, Arena *arena,
                          Error *error)
{
    const Cube *cube = &source->cube;
    if (cube->samples != 1 || strncmp(cube->format, "ENVI", 4) != 0)
        return REFUSE_LINE(
            error, cube->path, 0,
            "is not a spectral library; its header must say file type = ENVI Spectral Library");
    const char *const problems[] = {cube->unusable.wavelengths, cube->unusable.scaling,
                                    cube->unusable.nodata};
    for (size_t i = 0; i < COUNT_OF(problems); i++)
        if (problems[i])
            return FAIL(error, STATUS_FILE, "%s", problems[i]);
    Paths names;
    int64_t line = 0;
    if (!read_names(cube, &names, arena, error) ||
        (pick && !spectrum_pick(cube->path, &names, pick, &line, error)))
        return false;
    const int64_t count = pick ? 1 : cube->lines;
    const double *stored = read_numbers(source, (Window){line, count, 0, 1}, arena, error);
    for (int64_t i = 0; !error->status && i < count; i++, spectrum = spectrum->next) {
        *spectrum = (Spectrum){arena_alloc(arena, cube->bands, sizeof(SpectrumPoint), error), cube->bands,
                               .has_wavelengths = cube->wavelengths, .name = names.items[line + i],
                               .next = i + 1 < count ? arena_alloc(arena, 1, sizeof *spectrum, error) : NULL};
        if (!error->status)
            scale_points(cube, stored + i * cube->bands, spectrum);
    }
    return !error->status;
}

bool spectrum_from_library(const char *path, const char *pick, Spectrum *spectrum, Arena *arena, Error *error)
{
    Source *source = source_open(path, NULL, error);
    if (!source)
        return false;
    const bool ok = read_spectrum(source, pick, spectrum, arena, error);
    source->close(source);
    return ok;
}
