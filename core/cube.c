#include "core/cube.h"

const char *type_name(SampleType type)
{
    static const char *const names[] = {"uint8", "int8",    "uint16", "int16", "uint32",
                                        "int32", "float32", "uint64", "int64", "float64"};
    return names[type];
}

const char *interleave_name(Interleave interleave)
{
    static const char *const names[] = {"BSQ", "BIL", "BIP"};
    return names[interleave];
}

Strides dense_strides(Interleave interleave, Window window, int64_t bands)
{
    if (interleave == INTERLEAVE_BSQ)
        return (Strides){.line = window.samples, .sample = 1, .band = window.lines * window.samples};
    if (interleave == INTERLEAVE_BIL)
        return (Strides){.line = window.samples * bands, .sample = 1, .band = window.samples};
    return (Strides){.line = window.samples * bands, .sample = bands, .band = 1};
}

Window window_intersection(Window a, Window b)
{
    const int64_t top = max64(a.line, b.line), left = max64(a.sample, b.sample);
    return (Window){top, max64(0, min64(a.line + a.lines, b.line + b.lines) - top), left,
                    max64(0, min64(a.sample + a.samples, b.sample + b.samples) - left)};
}

BandScaling cube_scaling(const Cube *cube, int64_t band)
{
    return (BandScaling){cube->gains ? cube->gains[band] : 1, cube->offsets ? cube->offsets[band] : 0,
                         cube->scale_factor};
}

bool cube_has_scaling(const Cube *cube)
{
    bool scaled = cube->scale_factor != 1;
    for (int64_t band = 0; band < cube->bands; band++)
        scaled |= (cube->gains && cube->gains[band] != 1) || (cube->offsets && cube->offsets[band] != 0);
    return scaled;
}

bool cube_check_alpha(const Cube *cube, const int64_t *bands, int64_t band_count, Error *error)
{
    const bool with_others = band_count > 1 && find_rising(bands, band_count, cube->alpha.band) >= 0;
    if (cube->alpha.doubt && (cube->alpha.band < 0 || with_others))
        return FAIL(error, STATUS_FILE, "%s", cube->alpha.doubt);
    return true;
}

void cube_warn(const Cube *cube, const Log *log)
{
    for (int64_t i = 0; i < cube->warning_count; i++)
        log_say(log, LEVEL_WARNING, "%s", cube->warnings[i]);
}

Window window_union(Window a, Window b)
{
    const int64_t line = min64(a.line, b.line), sample = min64(a.sample, b.sample);
    return (Window){line, max64(a.line + a.lines, b.line + b.lines) - line, sample,
                    max64(a.sample + a.samples, b.sample + b.samples) - sample};
}

void window_halve(Window whole, bool by_lines, Window halves[2])
{
    halves[0] = halves[1] = whole;
    if (by_lines) {
        halves[0].lines /= 2;
        halves[1].line += halves[0].lines;
        halves[1].lines -= halves[0].lines;
    } else {
        halves[0].samples /= 2;
        halves[1].sample += halves[0].samples;
        halves[1].samples -= halves[0].samples;
    }
}
