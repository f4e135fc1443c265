#include "stream/layer.h"

#include "base/hash.h"
#include "core/samples.h"
#include "stream/invalid.h"

// A layer is read in whole chunks where they are this small, as its tiles are usually taller than a block.
#define CACHE_BYTES (2 * MIB)

static int64_t pixel_bytes(const Layer *layer)
{
    return layer->band_count * type_bytes(layer->source->cube.type);
}

static int64_t capacity_for(const Layer *layer, int64_t pixels)
{
    return pixels + (layer->source->cube.chunk_lines > 1 ? CACHE_BYTES / pixel_bytes(layer) : 0);
}

int64_t layer_reader_bytes(const Layer *layer, int64_t pixels)
{
    const Cube *cube = &layer->source->cube;
    const int64_t copies = cube->window_copies * cube->bands * type_bytes(cube->type);
    return cube->reader_bytes + capacity_for(layer, pixels) * (pixel_bytes(layer) + copies);
}

int64_t layer_window_pixels(const Layer *layer)
{
    return max64(1, CACHE_BYTES / pixel_bytes(layer));
}

bool layer_open(LayerReader *reader, const Layer *layer, int64_t pixels, Arena *arena, Error *error)
{
    const Source *source = layer->source;
    *reader = (LayerReader){.layer = layer,
                            .validity = validity_of(source->cube.type, &source->cube.nodata),
                            .capacity = capacity_for(layer, pixels)};
    reader->validity.bands = layer->bands;
    reader->values = arena_alloc(arena, reader->capacity, (size_t)pixel_bytes(layer), error);
    if (!reader->values)
        return false;
    reader->reader = source->open_reader(source, layer->bands, layer->band_count, error);
    return reader->reader;
}

void layer_close(const LayerReader *reader)
{
    if (reader->reader)
        reader->reader->close(reader->reader);
}

bool layer_fetch(LayerReader *reader, Window window, Error *error)
{
    const Cube *cube = &reader->layer->source->cube;
    const Window held = reader->held, shared = window_intersection(window, held);
    if (shared.lines == window.lines && shared.samples == window.samples)
        return true;
    const int64_t chunk_end = min64(round_up(window.line + window.lines, cube->chunk_lines), cube->lines);
    window.lines = min64(chunk_end - window.line, reader->capacity / window.samples);
    reader->held = window;
    reader->strides = dense_strides(cube->interleave, window, reader->layer->band_count);
    return reader->reader->read(reader->reader, window, reader->values, error);
}

static int64_t index_of(const LayerReader *reader, int64_t line, int64_t sample, int64_t band)
{
    const Strides strides = reader->strides;
    return (line - reader->held.line) * strides.line + (sample - reader->held.sample) * strides.sample +
           band * strides.band;
}

static double band_value(const LayerReader *reader, int64_t line, int64_t sample, int64_t band,
                         bool clears_nodata)
{
    const Validity *validity = &reader->validity;
    const int64_t index = index_of(reader, line, sample, band);
    const double value = sample_minus(reader->values, validity->type, index, 0);
    if (value == 0 || !clears_nodata || !validity->possible)
        return value;
    return validity_rejects(validity, reader->values, index, band) ? 0 : value;
}

double layer_value(const LayerReader *reader, int64_t line, int64_t sample)
{
    const Layer *layer = reader->layer;
    if (layer->role == LAYER_CLASSES)
        return band_value(reader, line, sample, 0, true);
    for (int64_t band = 0; band < layer->band_count; band++)
        if (band_value(reader, line, sample, band, layer->role == LAYER_MASK) != 0)
            return 1;
    return 0;
}

VECTORISED static void widen_row(SampleType type, const void *stored, int64_t first, int64_t count,
                                 double *values)
{
    for (int64_t i = 0; type == TYPE_UINT8 && i < count; i++)
        values[i] = ((const uint8_t *)stored)[first + i];
    for (int64_t i = 0; type == TYPE_INT64 && i < count; i++)
        values[i] = (double)((const int64_t *)stored)[first + i];
    for (int64_t i = 0; type != TYPE_UINT8 && type != TYPE_INT64 && i < count; i++)
        values[i] = sample_minus(stored, type, first + i, 0);
}

void layer_values(const LayerReader *reader, int64_t line, int64_t sample, int64_t count, double *values)
{
    if (reader->layer->band_count == 1 && !reader->validity.possible)
        widen_row(reader->validity.type, reader->values, index_of(reader, line, sample, 0), count, values);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = layer_value(reader, line, sample + i);
}

typedef bool Visitor(void *state, const LayerReader *reader, int64_t line, int64_t sample, Error *error);

static bool walk(const Layer *layer, Visitor *visit, void *state, Error *error)
{
    const Cube *cube = &layer->source->cube;
    const int64_t pixels = layer_window_pixels(layer);
    const int64_t samples = min64(cube->samples, pixels), lines = pixels / samples;
    Arena arena = {0};
    LayerReader reader;
    bool ok = layer_open(&reader, layer, pixels, &arena, error);
    for (int64_t top = 0; ok && top < cube->lines; top += lines)
        for (int64_t left = 0; ok && left < cube->samples; left += samples) {
            const Window window = {top, min64(lines, cube->lines - top), left,
                                   min64(samples, cube->samples - left)};
            ok = layer_fetch(&reader, window, error);
            for (int64_t line = top; ok && line < top + window.lines; line++)
                for (int64_t sample = left; ok && sample < left + window.samples; sample++)
                    ok = visit(state, &reader, line, sample, error);
        }
    layer_close(&reader);
    arena_free(&arena);
    return ok;
}

typedef struct {
    LabelVisitor *visit;
    void *user;
} LabelWalk;

static bool visit_label(void *state, const LayerReader *reader, int64_t line, int64_t sample, Error *error)
{
    const LabelWalk *labels = state;
    return labels->visit(labels->user, layer_value(reader, line, sample), line, error);
}

bool layer_walk_labels(const Layer *classes, LabelVisitor *visit, void *user, Error *error)
{
    return walk(classes, visit_label, &(LabelWalk){visit, user}, error);
}

// Saved sums hold this hash, so it must not change.
static bool hash_pixel(void *state, const LayerReader *reader, int64_t line, int64_t sample, Error *error)
{
    (void)error;
    uint64_t *hash = state;
    const Layer *layer = reader->layer;
    for (int64_t band = 0; band < layer->band_count; band++) {
        const double value = band_value(reader, line, sample, band, layer->role == LAYER_MASK);
        *hash = hash_bytes(*hash, &value, sizeof value);
    }
    return true;
}

bool layer_hash(const Layer *layer, uint64_t *hash, Error *error)
{
    return walk(layer, hash_pixel, hash, error);
}
