// One mask or raster of labels, and what it says of each pixel.
#pragma once

#include "base/arena.h"
#include "core/validity.h"

typedef enum {
    LAYER_MASK,
    LAYER_EXCLUDE,
    LAYER_STATS_EXCLUDE, // as LAYER_EXCLUDE while summing, and of no effect while scoring
    LAYER_CLASSES,
} LayerRole;

typedef struct {
    LayerRole role;
    const Source *source;
    const int64_t *bands; // rising; just one for labels
    int64_t band_count;
} Layer;

static inline bool layer_excludes(const Layer *layer)
{
    return layer->role == LAYER_EXCLUDE || layer->role == LAYER_STATS_EXCLUDE;
}

// A reader belongs to one thread, and only the functions below touch its fields.
typedef struct {
    const Layer *layer;
    Reader *reader;
    Validity validity;
    void *values;
    int64_t capacity; // pixels
    Window held;
    Strides strides;
} LayerReader;

// `pixels` is the size of the largest window that will be fetched.
int64_t layer_reader_bytes(const Layer *layer, int64_t pixels);
bool layer_open(LayerReader *reader, const Layer *layer, int64_t pixels, Arena *arena, Error *error);
void layer_close(const LayerReader *reader); // after a failed open too

// A window size that suits reading the layer by itself.
int64_t layer_window_pixels(const Layer *layer);

bool layer_fetch(LayerReader *reader, Window window, Error *error);
// Returns the label of a pixel of the last window, or for a mask 1 if any band is non-zero. Nodata counts as
// 0, except in a layer that excludes.
double layer_value(const LayerReader *reader, int64_t line, int64_t sample);

// The same for `count` pixels of a line, from `sample` on, except that a mask may give any non-zero value
// for 1.
void layer_values(const LayerReader *reader, int64_t line, int64_t sample, int64_t count, double *values);

// Visits the value of every pixel, line by line.
typedef bool LabelVisitor(void *user, double label, int64_t line, Error *error);
bool layer_walk_labels(const Layer *classes, LabelVisitor *visit, void *user, Error *error);

// A hash of what a layer says about every pixel, whichever format holds it.
bool layer_hash(const Layer *layer, uint64_t *hash, Error *error);
