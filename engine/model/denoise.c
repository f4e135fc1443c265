#include "engine/model/denoise.h"

#include "base/blas_room.h"
#include "base/parallel.h"
#include "core/samples.h"
#include "stream/grid.h"
#include "stream/invalid.h"

#include <inttypes.h>

enum {
    SLICE_PIXELS = 64, // rebuilt in float64 at a time
    MOST_THREADS = 8,  // more would wait for each other to write
};

typedef struct {
    Reader *reader, *mask_reader; // of the bands that pass through; they open on first use
    float *scores, *spectra;      // of a block, in BSQ order
    char *stored;
    uint8_t *shown;
    double *slice_scores, *slice_spectra;
} DenoiseThread;

typedef struct {
    Context *context;
    const Input *input;
    const Model *model;
    const TempCube *scores;
    Sink *sink;
    ProgressSpan span;
    int64_t *passing; // the cube's bands that pass through
    int64_t passing_count;
    Validity validity; // of those
    Grid grid;
    DenoiseThread *threads;
} Denoising;

typedef struct {
    int threads;
    int64_t block_pixels, thread_bytes;
} DenoisePlan;

// It leaves room for any number of components, and of bands that pass through. Every small budget gets the
// same, least plan. Otherwise a user who gave the minimum that a refusal named could be refused again.
static DenoisePlan plan_for(const Context *context, const Input *input)
{
    const Cube *cube = &input->source->cube;
    const int64_t memory = context->settings->memory;
    const bool tight = memory && memory < 256 * MIB;
    const int64_t pixel_bytes =
        cube->bands * (2 * (int64_t)sizeof(float) + (1 + cube->window_copies) * type_bytes(cube->type)) + 1;
    const int64_t pixels = max64((tight ? MIB : 8 * MIB) / pixel_bytes, 1);
    const int64_t slice_bytes = 2 * cube->bands * SLICE_PIXELS * (int64_t)sizeof(double);
    const bool alone = tight || cube->sequential || cube->reader_bytes > 8 * MIB;
    return (DenoisePlan){alone ? 1 : (int)min64(context->devices.threads, MOST_THREADS), pixels,
                         pixels * pixel_bytes + slice_bytes + cube->reader_bytes};
}

int64_t denoise_bytes(const Context *context, const Input *input)
{
    // The projection's readers are closed by then, and one takes their place.
    const DenoisePlan plan = plan_for(context, input);
    return plan.threads * plan.thread_bytes - input->source->cube.reader_bytes;
}

// Whole rows of chunks if they fit, or else whole chunks, or else parts of one.
static Grid grid_for(const Input *input, int64_t pixels)
{
    const Cube *cube = &input->source->cube;
    const Window bounds = input->selection.bounds;
    const int64_t chunk_lines = min64(cube->chunk_lines, bounds.lines);
    int64_t samples = bounds.samples;
    if (chunk_lines * samples > pixels && !cube->sequential)
        samples = min64(samples, max64(pixels / chunk_lines / cube->chunk_samples, 1) * cube->chunk_samples);
    samples = min64(samples, pixels);
    int64_t lines = pixels / samples;
    if (lines > chunk_lines)
        lines -= lines % chunk_lines;
    return grid_of(bounds, cube, &(Plan){.block_lines = lines, .block_samples = samples});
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
                                                         cube->path, model->name, model->rows),
                             .spectral = cube};
    return !error->status;
}

static void rebuild_slice(const Model *model, const DenoiseThread *thread, int64_t area, int64_t first,
                          int64_t count)
{
    const float *scores = thread->scores + first;
    for (int64_t row = 0; row < model->rows; row++)
        for (int64_t i = 0; i < count; i++)
            thread->slice_scores[row * count + i] = scores[row * area + i];
    components_rebuild(&model->components, model->mean, model->summed_bands, thread->slice_scores, count,
                       thread->slice_spectra);
    for (int64_t band = 0; band < model->summed_bands; band++) {
        float *values = thread->spectra + model->summed_source_bands[band] * area + first;
        for (int64_t i = 0; i < count; i++)
            values[i] = isnan(scores[i]) ? NAN : (float)thread->slice_spectra[band * count + i];
    }
}

static bool read_passing(const Denoising *denoising, const Source *source, Reader **reader, Window window,
                         void *values, Error *error)
{
    if (!*reader)
        *reader = source->open_reader(source, denoising->passing, denoising->passing_count, error);
    return *reader && (*reader)->read(*reader, window, values, error);
}

static void copy_band(const Denoising *denoising, const DenoiseThread *thread, Window window, int64_t index)
{
    const Cube *cube = &denoising->input->source->cube;
    const int64_t band = denoising->passing[index];
    const bool masked = denoising->input->selection.nodata.mask;
    const BandScaling scaling = denoising->model->header.scaled ? cube_scaling(cube, band) : NO_SCALING;
    const Strides strides = dense_strides(cube->interleave, window, denoising->passing_count);
    float *values = thread->spectra + band * window.lines * window.samples;
    for (int64_t line = 0, pixel = 0; line < window.lines; line++)
        for (int64_t sample = 0; sample < window.samples; sample++, pixel++) {
            const int64_t at = line * strides.line + sample * strides.sample + index * strides.band;
            const bool hidden = isnan(thread->scores[pixel]) || (masked && !thread->shown[pixel]);
            const double stored = sample_minus(thread->stored, cube->type, at, 0);
            if (hidden || validity_rejects(&denoising->validity, thread->stored, at, index))
                values[pixel] = NAN;
            else
                values[pixel] = (float)((stored * scaling.gain + scaling.offset) / scaling.factor);
        }
}

static bool hides_a_scored_pixel(const DenoiseThread *thread, Window window)
{
    for (int64_t pixel = 0; pixel < window.lines * window.samples; pixel++)
        if (!thread->shown[pixel] && !isnan(thread->scores[pixel]))
            return true;
    return false;
}

// The budget has room for one reader of masks, so the thread's reader of all the bands' masks is closed.
static bool read_band_mask(const Denoising *denoising, DenoiseThread *thread, Window window, int64_t index,
                           Error *error)
{
    if (thread->mask_reader)
        thread->mask_reader->close(thread->mask_reader);
    thread->mask_reader = NULL;
    const Source *mask = denoising->input->selection.nodata.mask;
    Reader *reader = mask->open_reader(mask, &denoising->passing[index], 1, error);
    if (!reader)
        return false;
    const bool ok = reader->read(reader, window, thread->shown, error);
    reader->close(reader);
    return ok;
}

static bool pass_through(const Denoising *denoising, DenoiseThread *thread, Window window, Error *error)
{
    const Selection *selection = &denoising->input->selection;
    if (!read_passing(denoising, selection->source, &thread->reader, window, thread->stored, error))
        return false;
    if (selection->nodata.mask &&
        !read_passing(denoising, selection->nodata.mask, &thread->mask_reader, window, thread->shown, error))
        return false;
    // A mask that all bands share has left its pixels without scores. One band's own hides only that band.
    const bool masks_differ = selection->nodata.mask && hides_a_scored_pixel(thread, window);
    for (int64_t i = 0; i < denoising->passing_count; i++) {
        if (masks_differ && !read_band_mask(denoising, thread, window, i, error))
            return false;
        copy_band(denoising, thread, window, i);
    }
    return true;
}

static bool denoise_block(void *user, int thread_index, int64_t index, Error *error)
{
    const Denoising *denoising = user;
    DenoiseThread *thread = &denoising->threads[thread_index];
    const double blocks = (double)(denoising->grid.rows * denoising->grid.columns);
    if (thread_index == 0 &&
        !context_go_on(denoising->context, span_part(denoising->span, (double)index, 0, blocks).start, error))
        return false;
    const Window window = grid_block(&denoising->grid, index);
    const int64_t area = window.lines * window.samples;
    if (!temp_cube_read(denoising->scores, window, thread->scores, error))
        return false;
    for (int64_t first = 0; first < area; first += SLICE_PIXELS)
        rebuild_slice(denoising->model, thread, area, first, min64(SLICE_PIXELS, area - first));
    if (denoising->passing_count && !pass_through(denoising, thread, window, error))
        return false;
    return denoising->sink->write(denoising->sink, window, thread->spectra, error);
}

static bool find_passing_bands(Denoising *denoising, Arena *arena, Error *error)
{
    const Model *model = denoising->model;
    const int64_t bands = denoising->input->source->cube.bands;
    denoising->passing = arena_alloc(arena, bands, sizeof(int64_t), error);
    if (!denoising->passing)
        return false;
    for (int64_t band = 0; band < bands; band++) {
        const int64_t place = find_rising(model->summed_source_bands, model->summed_bands, band);
        if (place < 0 || !model->varying[place])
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

static bool create_threads(Denoising *denoising, DenoisePlan plan, Arena *arena, Error *error)
{
    const Cube *cube = &denoising->input->source->cube;
    const Model *model = denoising->model;
    const Window bounds = denoising->input->selection.bounds;
    const int64_t pixels = min64(plan.block_pixels, bounds.lines * bounds.samples);
    denoising->threads = arena_alloc(arena, plan.threads, sizeof(DenoiseThread), error);
    for (int i = 0; !error->status && i < plan.threads; i++)
        denoising->threads[i] = (DenoiseThread){
            .scores = arena_alloc(arena, model->rows * pixels, sizeof(float), error),
            .spectra = arena_alloc(arena, cube->bands * pixels, sizeof(float), error),
            .stored =
                arena_alloc(arena, denoising->passing_count * pixels, (size_t)type_bytes(cube->type), error),
            .shown = arena_alloc(arena, pixels, 1, error),
            .slice_scores = arena_alloc(arena, model->rows * SLICE_PIXELS, sizeof(double), error),
            .slice_spectra = arena_alloc(arena, model->summed_bands * SLICE_PIXELS, sizeof(double), error)};
    return !error->status && blas_make_room(plan.threads, error);
}

static void close_readers(const DenoiseThread *thread)
{
    if (thread->reader)
        thread->reader->close(thread->reader);
    if (thread->mask_reader)
        thread->mask_reader->close(thread->mask_reader);
}

bool denoise(Context *context, const Input *input, const Model *model, const TempCube *scores, Sink *sink,
             ProgressSpan span, Error *error)
{
    const DenoisePlan plan = plan_for(context, input);
    const Grid grid = grid_for(input, plan.block_pixels);
    Denoising denoising = {context, input, model, scores, sink, span, .grid = grid};
    Arena arena = {0};
    bool ok =
        find_passing_bands(&denoising, &arena, error) && create_threads(&denoising, plan, &arena, error);
    ok = ok && parallel_for(plan.threads, grid.rows * grid.columns, denoise_block, &denoising, error);
    for (int i = 0; denoising.threads && i < plan.threads; i++)
        close_readers(&denoising.threads[i]);
    arena_free(&arena);
    return ok;
}
