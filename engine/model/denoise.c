#include "engine/model/denoise.h"

#include "base/blas_room.h"
#include "core/samples.h"
#include "stream/invalid.h"

#include <inttypes.h>

enum { SLICE_PIXELS = 64 }; // rebuilt in float64 at a time

typedef struct DenoiseWorker {
    Reader *reader, *mask_reader; // of the bands that pass through; they open on first use
    const float *scores;          // of its block, in BSQ order
    float *spectra;               // likewise
    char *stored;
    uint8_t *shown;
    double *slice_scores, *slice_spectra;
} DenoiseWorker;

static int64_t pixel_bytes(const Cube *cube, int64_t passing)
{
    const int64_t read_values = passing ? passing + cube->window_copies * cube->bands : 0;
    return cube->bands * (int64_t)sizeof(float) + read_values * type_bytes(cube->type) + 1;
}

static int64_t worker_bytes(const Cube *cube, int64_t passing)
{
    return 2 * cube->bands * SLICE_PIXELS * (int64_t)sizeof(double) + (passing ? cube->reader_bytes : 0);
}

// Blocks of under a MiB would make each write very short.
int64_t denoise_bytes(const Input *input)
{
    const Cube *cube = &input->source->cube;
    return worker_bytes(cube, cube->bands) + max64(MIB, SMALLEST_BLOCK * pixel_bytes(cube, cube->bands));
}

bool denoise_layout(const Input *input, const Model *model, RasterLayout *layout, Arena *arena, Error *error)
{
    Cube *cube = arena_copy(arena, &input->source->cube, 1, sizeof *cube, error);
    const char **names = arena_alloc(arena, input->source->cube.bands, sizeof *names, error);
    if (!cube || !names)
        return false;
    if (model->header.scaled) {
        cube->gains = cube->offsets = NULL;
        cube->scale_factor = 1;
    }
    for (int64_t band = 0; band < cube->bands; band++)
        names[band] = arena_format(arena, error, "Band %" PRId64, band + 1);
    *layout = (RasterLayout){.window = input->selection.bounds,
                             .bands = cube->bands,
                             .band_names = names,
                             .description = arena_format(arena, error,
                                                         OWN_DESCRIPTION "%s rebuilt from %s 1 to %" PRId64,
                                                         cube->path, model->kind->label, model->shape.rows),
                             .spectral = cube};
    return !error->status;
}

static void rebuild_slice(const Model *model, const DenoiseWorker *worker, int64_t area, int64_t first,
                          int64_t count)
{
    const float *scores = worker->scores + first;
    for (int64_t row = 0; row < model->shape.rows; row++)
        for (int64_t i = 0; i < count; i++)
            worker->slice_scores[row * count + i] = scores[row * area + i];
    components_rebuild(&model->components, model->mean, model->summed.bands, worker->slice_scores, count,
                       worker->slice_spectra);
    for (int64_t band = 0; band < model->summed.bands; band++) {
        float *values = worker->spectra + model->summed.source_bands[band] * area + first;
        for (int64_t i = 0; i < count; i++)
            values[i] = isnan(scores[i]) ? NAN : (float)worker->slice_spectra[band * count + i];
    }
}

static bool read_passing(const Denoising *denoising, const Source *source, Reader **reader, Window window,
                         void *values, Error *error)
{
    if (!*reader)
        *reader = source->open_reader(source, denoising->passing, denoising->passing_count, error);
    return *reader && (*reader)->read(*reader, window, values, error);
}

static void copy_band(const Denoising *denoising, const DenoiseWorker *worker, Window window, int64_t index)
{
    const Cube *cube = &denoising->input->source->cube;
    const int64_t band = denoising->passing[index];
    const bool masked = denoising->input->selection.nodata.mask;
    const BandScaling scaling = denoising->model->header.scaled ? cube_scaling(cube, band) : NO_SCALING;
    const Strides strides = dense_strides(cube->interleave, window, denoising->passing_count);
    float *values = worker->spectra + band * window.lines * window.samples;
    for (int64_t line = 0, pixel = 0; line < window.lines; line++)
        for (int64_t sample = 0; sample < window.samples; sample++, pixel++) {
            const int64_t at = line * strides.line + sample * strides.sample + index * strides.band;
            const bool hidden = isnan(worker->scores[pixel]) || (masked && !worker->shown[pixel]);
            const double stored = sample_minus(worker->stored, cube->type, at, 0);
            if (hidden || validity_rejects(&denoising->validity, worker->stored, at, index))
                values[pixel] = NAN;
            else
                values[pixel] = (float)((stored * scaling.gain + scaling.offset) / scaling.factor);
        }
}

static bool hides_a_scored_pixel(const DenoiseWorker *worker, Window window)
{
    for (int64_t pixel = 0; pixel < window.lines * window.samples; pixel++)
        if (!worker->shown[pixel] && !isnan(worker->scores[pixel]))
            return true;
    return false;
}

// The budget has room for one reader of masks, so the worker's reader of all the bands' masks is closed.
static bool read_band_mask(const Denoising *denoising, DenoiseWorker *worker, Window window, int64_t index,
                           Error *error)
{
    if (worker->mask_reader)
        worker->mask_reader->close(worker->mask_reader);
    worker->mask_reader = NULL;
    const Source *mask = denoising->input->selection.nodata.mask;
    Reader *reader = mask->open_reader(mask, &denoising->passing[index], 1, error);
    if (!reader)
        return false;
    const bool ok = reader->read(reader, window, worker->shown, error);
    reader->close(reader);
    return ok;
}

static bool pass_through(const Denoising *denoising, DenoiseWorker *worker, Window window, Error *error)
{
    const Selection *selection = &denoising->input->selection;
    if (!read_passing(denoising, selection->source, &worker->reader, window, worker->stored, error))
        return false;
    if (selection->nodata.mask &&
        !read_passing(denoising, selection->nodata.mask, &worker->mask_reader, window, worker->shown, error))
        return false;
    // A mask that all bands share has left its pixels without scores. One band's own hides only that band.
    const bool masks_differ = selection->nodata.mask && hides_a_scored_pixel(worker, window);
    for (int64_t i = 0; i < denoising->passing_count; i++) {
        if (masks_differ && !read_band_mask(denoising, worker, window, i, error))
            return false;
        copy_band(denoising, worker, window, i);
    }
    return true;
}

static bool rebuild(Scoring *scoring, int index, Window window, const float *scores, const int32_t *groups,
                    Error *error)
{
    const Denoising *denoising = (const Denoising *)scoring;
    DenoiseWorker *worker = &denoising->workers[index];
    const int64_t area = window.lines * window.samples;
    worker->scores = scores;
    for (int64_t first = 0; first < area; first += SLICE_PIXELS)
        rebuild_slice(denoising->model, worker, area, first, min64(SLICE_PIXELS, area - first));
    if (denoising->passing_count && !pass_through(denoising, worker, window, error))
        return false;
    return scoring_write(scoring, index, window, worker->spectra, groups, error);
}

static bool find_passing_bands(Denoising *denoising, Arena *arena, Error *error)
{
    const Model *model = denoising->model;
    const int64_t bands = denoising->input->source->cube.bands;
    denoising->passing = arena_alloc(arena, bands, sizeof(int64_t), error);
    if (!denoising->passing)
        return false;
    for (int64_t band = 0; band < bands; band++) {
        const int64_t place = find_rising(model->summed.source_bands, model->summed.bands, band);
        if (place < 0 || model->deviations[place] == 0)
            denoising->passing[denoising->passing_count++] = band;
    }
    denoising->validity = denoising->input->selection.validity;
    denoising->validity.bands = denoising->passing;
    // Fill that needs all the bands is data here, as a pixel with scores has other values too.
    if (denoising->validity.fill_needs_all_bands) {
        denoising->validity.fill_count = 0;
        denoising->validity.band_fill = NULL;
    }
    return true;
}

static bool begin(Work *work, WorkStart start, Error *error)
{
    Denoising *denoising = (Denoising *)work;
    const Cube *cube = &denoising->input->source->cube;
    const Model *model = denoising->model;
    const int64_t pixels = start.plan->block_pixels;
    Arena *arena = &denoising->scoring.arena;
    denoising->workers = arena_alloc(arena, start.plan->workers, sizeof(DenoiseWorker), error);
    while (!error->status && denoising->worker_count < start.plan->workers)
        denoising->workers[denoising->worker_count++] = (DenoiseWorker){
            .spectra = arena_alloc(arena, cube->bands * pixels, sizeof(float), error),
            .stored =
                arena_alloc(arena, denoising->passing_count * pixels, (size_t)type_bytes(cube->type), error),
            .shown = arena_alloc(arena, pixels, 1, error),
            .slice_scores = arena_alloc(arena, model->shape.rows * SLICE_PIXELS, sizeof(double), error),
            .slice_spectra = arena_alloc(arena, model->summed.bands * SLICE_PIXELS, sizeof(double), error)};
    return !error->status && blas_make_room(start.plan->workers, error) && scoring_begin(work, start, error);
}

static void end(Work *work)
{
    const Denoising *denoising = (const Denoising *)work;
    for (int i = 0; i < denoising->worker_count; i++) {
        const DenoiseWorker *worker = &denoising->workers[i];
        if (worker->reader)
            worker->reader->close(worker->reader);
        if (worker->mask_reader)
            worker->mask_reader->close(worker->mask_reader);
    }
    scoring_end(work);
}

bool denoising_init(Denoising *denoising, const Input *input, const Model *model, Arena *arena, Error *error)
{
    denoising->input = input;
    denoising->model = model;
    if (!find_passing_bands(denoising, arena, error))
        return false;
    const Cube *cube = &input->source->cube;
    Work *work = &denoising->scoring.work;
    work->worker_bytes = worker_bytes(cube, denoising->passing_count);
    work->pixel_bytes += pixel_bytes(cube, denoising->passing_count);
    work->outputs = cube->bands;
    work->reads_cube = denoising->passing_count > 0;
    work->begin = begin;
    work->end = end;
    denoising->scoring.emit = rebuild;
    return true;
}
