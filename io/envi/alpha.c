#include "io/envi/alpha.h"

#include "core/samples.h"
#include "io/common/file.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { PROBED_SAMPLES = 64 };

static bool set_alpha(Cube *cube, int64_t band, const char *sign, Arena *arena, Error *error)
{
    const int64_t number = band + 1;
    const char *before = band ? arena_format(arena, error, "1-%" PRId64, band) : "";
    const char *others = before && number < cube->bands
                             ? arena_format(arena, error, "%s%s%" PRId64 "-%" PRId64, before, band ? "," : "",
                                            number + 1, cube->bands)
                             : before;
    cube->alpha.band = band;
    cube->alpha.doubt = others
                            ? arena_format(arena, error,
                                           "%s: band ⟨%" PRId64 "⟩ %s; give ⟦--bands %s⟧ ⟦--mask %s#%" PRId64
                                           "⟧ if it is the cube's mask, or ⟦--bands all⟧ if it is data",
                                           cube->path, number, sign, others, cube->path, number)
                            : NULL;
    return cube->alpha.doubt != NULL;
}

bool alpha_find_by_name(Cube *cube, const char *names, Arena *arena, Error *error)
{
    for (int64_t band = 0; names && *names && band < cube->bands; band++) {
        names += strspn(names, ", \n");
        if (strncasecmp(names, "alpha", 5) == 0 && strchr(",", names[5 + strspn(names + 5, " \n")]))
            return set_alpha(cube, band, "is named Alpha", arena, error);
        names += strcspn(names, ",");
    }
    return true;
}

// Returns how many probed pixels hold what gdalwarp writes for "opaque", or -1 if one holds neither that nor
// 0.
static int64_t count_opaque(const Source *source, int64_t band)
{
    const Cube *cube = &source->cube;
    const int64_t count = min64(PROBED_SAMPLES, cube->samples);
    const Window middle = {cube->lines / 2, 1, (cube->samples - count) / 2, count};
    uint64_t values[PROBED_SAMPLES];
    Error ignored = {0}; // The run reports a failure when it reads the pixels.
    Reader *reader = source->open_reader(source, &band, 1, &ignored);
    if (!reader)
        return -1;
    const bool ok = reader->read(reader, middle, values, &ignored);
    reader->close(reader);
    int64_t opaque = 0;
    for (int64_t i = 0; ok && i < count; i++) {
        const double value = sample_minus(values, cube->type, i, 0);
        if (value == UINT8_MAX || value == INT16_MAX || value == UINT16_MAX)
            opaque++;
        else if (value != 0)
            return -1;
    }
    return opaque;
}

bool alpha_find_by_values(Source *source, Arena *arena, Error *error)
{
    Cube *cube = &source->cube;
    const bool slow_to_probe = cube->sequential || file_is_virtual(cube->path);
    if (cube->alpha.doubt || slow_to_probe)
        return true;
    // In a black and white picture the first band has as many such values, and the last is then no alpha
    // band.
    const int64_t opaque = count_opaque(source, cube->bands - 1);
    if (opaque <= 0 || opaque <= count_opaque(source, 0))
        return true;
    return set_alpha(cube, cube->bands - 1, "looks like an alpha band", arena, error);
}
