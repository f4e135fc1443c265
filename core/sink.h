// Where results go: the tables that files, or the caller's memory, fill in.
#pragma once

#include "core/card_array.h"
#include "core/result.h"
#include "core/sums.h"

// Every description starts with this, which is how a later run knows that it may replace the raster.
#define OWN_DESCRIPTION "hsicov "

typedef struct RasterLayout {
    Window window; // the part of the input that the raster covers
    int64_t bands;
    const char *const *band_names;
    const char *description;
    Georeference georeference; // of the whole input
    // The cube whose wavelengths, widths, bad band list and scaling the raster's bands have, or NULL.
    const Cube *spectral;
    // The legend of a map of classes, which has one band, and is stored as integers with 0 for NaN.
    Legend legend;
    int64_t shown_band; // the first that a picture shows
} RasterLayout;

// Takes the scores of each pixel.
typedef struct Sink {
    bool (*begin)(struct Sink *sink, const RasterLayout *layout, Error *error);
    // `window` is in the input's coordinates, and `scores` are in BSQ order, NaN where a pixel has none.
    // Windows come in any order, from several threads at once.
    bool (*write)(struct Sink *sink, Window window, const float *scores, Error *error);
    bool (*finish)(struct Sink *sink, Error *error); // may be NULL
    int64_t most_bands;                              // how many bands it wants, from the first; 0 for all
    int64_t bytes;                                   // the memory that it takes of the budget
    const char *beside; // a file beside which scores may wait on their way here; NULL for TMPDIR
    bool in_memory;     // small writes cost it no more than large ones
    CardWindow on_card; // the raster, once it is begun, if that lies on a GPU and the back end is to write it
} Sink;

// Takes the statistics of each group, in order. What it does not want is not worked out.
typedef struct ResultSink {
    bool wants_sums, wants_estimates, wants_diagnosis;
    bool (*begin)(struct ResultSink *sink, const Sums *sums, const Heading *heading, Error *error);
    bool (*add)(struct ResultSink *sink, const Moments *moments, const Estimate *estimate,
                const Diagnosis *diagnosis, Error *error);
    bool (*finish)(struct ResultSink *sink, const Sums *sums, const Facts *facts, Error *error);
} ResultSink;
