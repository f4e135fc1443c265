#include "engine/model/target.h"

#include "engine/model/target_units.h"
#include "io/spectrum/spectrum.h"

#include <inttypes.h>
#include <math.h>

typedef struct TargetFile {
    const char *name, *path; // with any #, and without
    const Spectrum *first;
} TargetFile;

// Describes the bands of a cube, as far as its sums record them.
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

// A band that is not `needed` may be missing from the file.
static WantedBands wanted_bands(const Input *input, const SumsHeader *header, const bool *needed,
                                Arena *arena, Error *error)
{
    Cube *described = input ? NULL : arena_alloc(arena, 1, sizeof *described, error);
    if (described)
        describe_cube(header, described, arena, error);
    return (WantedBands){NULL, input ? &input->source->cube : described, header->source_bands, needed,
                         .band_count = header->bands};
}

static bool read_file(GivenTargets *given, const char *name, Input *input, WantedBands wanted, double *values,
                      Error *error)
{
    Paths files = {0};
    if (input && (!spectrum_files(name, &files, &input->arena, error) || !input_watch(input, files, error)))
        return false;
    wanted.path = name;
    const Spectrum *first = spectra_read(&wanted, &given->arena, error);
    given->files[given->file_count++] = (TargetFile){name, wanted.path, first};
    for (const Spectrum *spectrum = first; spectrum; spectrum = spectrum->next) {
        given->count++;
        given->bytes += 2 * spectrum->count * (int64_t)sizeof(SpectrumPoint);
    }
    return first && (first->next || spectrum_on_bands(&wanted, *first, values, error));
}

bool targets_read(GivenTargets *given, const Settings *settings, Input *input, const SumsHeader *header,
                  Error *error)
{
    if (given->values || !settings->targets.count)
        return true;
    Arena *arena = &given->arena;
    given->files = arena_alloc(arena, settings->targets.count, sizeof *given->files, error);
    double *values = arena_alloc(arena, header->bands, sizeof *values, error);
    const WantedBands wanted =
        wanted_bands(input, header, arena_alloc(arena, header->bands, sizeof(bool), error), arena, error);
    for (int64_t i = 0; !error->status && i < settings->targets.count; i++)
        read_file(given, settings->targets.items[i], input, wanted, values, error);
    error->of_file = error->status;
    return !error->status &&
           (given->count <= MAX_BANDS ||
            FAIL(error, STATUS_OPTIONS, "there are %" PRId64 " targets, and the limit is %d", given->count,
                 MAX_BANDS));
}

// What the targets of one call of targets_find share.
typedef struct {
    const Estimator *estimator;
    TargetRequest request;
    Targets *targets;
    int64_t seen;
    Error first_left_out;
} Finding;

static double *next_row(const Finding *finding)
{
    return finding->targets->values + finding->targets->count * finding->estimator->header->bands;
}

// Keeps the next row, unless `problem` is set.
static bool keep(Finding *finding, const char *name, const Error *problem, Error *error)
{
    Targets *targets = finding->targets;
    finding->seen++;
    if (problem->status) {
        const bool spared = finding->estimator->settings->best && problem->status != STATUS_MEMORY;
        error_set(spared ? &finding->first_left_out : error, problem->status, "%s", problem->text);
        return spared;
    }
    targets->names[targets->count] = name;
    targets->numbers[targets->count++] = (float)finding->seen;
    return true;
}

static bool take_values(Finding *finding, Error *error)
{
    const GivenTargets *given = finding->request.given;
    const SumsHeader *header = finding->estimator->header;
    if (given->size != header->bands && given->size != header->cube_bands)
        return FAIL(error, STATUS_OPTIONS,
                    "the target has %" PRId64 " values, and the cube %" PRId64 " bands", given->size,
                    header->cube_bands);
    for (const double *values = given->values; finding->seen < given->count; values += given->size) {
        Error problem = {0};
        double *row = next_row(finding);
        for (int64_t band = 0; band < header->bands; band++) {
            row[band] = finding->estimator->counts.live[band]
                            ? values[given->size == header->bands ? band : header->source_bands[band]]
                            : 0;
            if (!isfinite(row[band]))
                error_set(&problem, STATUS_OPTIONS, "the target has no finite value in band ⟨%" PRId64 "⟩",
                          header->source_bands[band] + 1);
        }
        if (problem.status && given->count > 1)
            error_prefix(&problem, "row ⟨%" PRId64 "⟩", finding->seen + 1);
        if (!keep(finding, "", &problem, error))
            return false;
    }
    return true;
}

static bool take_file(Finding *finding, const TargetFile *file, WantedBands wanted, Arena *arena,
                      Error *error)
{
    int64_t number = 1;
    for (const Spectrum *spectrum = file->first; spectrum && !error->status;
         spectrum = spectrum->next, number++) {
        const char *name = arena_format(arena, error, "%s", spectrum->name);
        wanted.path = file->path;
        if (file->first->next)
            wanted.path = arena_format(arena, error, "%s#%" PRId64 "%s%s", file->path, number,
                                       *spectrum->name ? " " : "", spectrum->name);
        Error problem = {0};
        if (!error->status)
            spectrum_on_bands(&wanted, *spectrum, next_row(finding), &problem);
        keep(finding, name, &problem, error);
    }
    error->of_file = error->status;
    return !error->status;
}

bool target_units_change_angles(const SumsHeader *header)
{
    bool differ = false;
    for (int64_t band = 0; band < header->bands; band++)
        differ |= header->gains[band] != header->gains[0] || header->offsets[band] != 0;
    return differ;
}

bool targets_find(const Estimator *estimator, const Sums *sums, TargetRequest request, Targets *targets,
                  Arena *arena, Error *error)
{
    const GivenTargets *given = request.given;
    const SumsHeader *header = estimator->header;
    *targets = (Targets){0, arena_alloc(arena, given->count * header->bands, sizeof(double), error),
                         arena_alloc(arena, given->count, sizeof(char *), error),
                         arena_alloc(arena, given->count, sizeof(float), error)};
    const WantedBands wanted = wanted_bands(request.input, header, estimator->counts.live, arena, error);
    const bool has_units =
        !request.only_direction || (estimator->scaled && target_units_change_angles(header));
    Finding finding = {estimator, request, .targets = targets};
    for (int64_t i = 0; !error->status && i < max64(given->file_count, 1); i++) {
        double *first = next_row(&finding);
        const int64_t before = targets->count;
        const bool taken = given->values ? take_values(&finding, error)
                                         : take_file(&finding, &given->files[i], wanted, arena, error);
        if (taken && has_units && targets->count > before)
            targets_convert(estimator, sums, given->values ? "the target" : given->files[i].name, first,
                            targets->numbers + before, targets->count - before, error);
    }
    if (error->status || targets->count == given->count)
        return !error->status;
    if (!targets->count)
        return FAIL(error, finding.first_left_out.status, "%s", finding.first_left_out.text);
    log_say(request.log, LEVEL_WARNING, "%" PRId64 " of the targets are left out, such as %s",
            given->count - targets->count, finding.first_left_out.text);
    return true;
}
