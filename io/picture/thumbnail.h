// Shrinks some bands of the scores as they stream by, and stretches them to bytes. Each pixel keeps the most
// extreme score of a square of the scene, where a mean would wash out a small anomaly.
#pragma once

#include "base/arena.h"
#include "core/sink.h"

#include <pthread.h>

enum { THUMBNAIL_BANDS = 6, THUMBNAIL_SIDE = 2048 }; // at most
enum { SHADE_NO_SCORE = 0, SHADE_LOWEST = 1, SHADE_HIGHEST = 255 };

typedef enum {
    SHOWN_DETECTION,  // the first band, in which high scores matter
    SHOWN_COMPONENTS, // the first bands, in which scores far from 0 matter
    SHOWN_SPECTRA,    // bands from all over a cube, the last first, as red is the longest wavelength
    SHOWN_CLASSES,    // labels, of which a square keeps its first
} ShownScores;

typedef struct {
    ShownScores shown;
    int64_t most_side, most_bands;
} ThumbnailRequest;

typedef struct {
    const char *name;
    int64_t band;  // of the scores
    float *scores; // line by line; NaN where the square has none
    pthread_mutex_t lock;
    double low, high; // the scores of the lowest and the highest shade, once it is stretched
} ThumbnailBand;

// Start from `Thumbnail thumbnail = {0}`, which has no bands and takes no scores.
typedef struct {
    ShownScores shown;
    const char *cube; // that was scored; for the owner to set
    Window window;    // of the scene
    int64_t step;     // the side of a square
    int64_t lines, samples, band_count;
    ThumbnailBand bands[THUMBNAIL_BANDS];
} Thumbnail;

int64_t thumbnail_bytes(ThumbnailRequest request, Window window);

bool thumbnail_begin(Thumbnail *thumbnail, ThumbnailRequest request, const RasterLayout *layout, Arena *arena,
                     Error *error);
// Takes a window of any band of the scores, from several threads at once. Their order has no effect.
void thumbnail_add(Thumbnail *thumbnail, int64_t band, Window window, const float *scores);
bool thumbnail_stretch(Thumbnail *thumbnail, Error *error);
// Gives the shade of each pixel in one line of bands[index], once the thumbnail is stretched.
void thumbnail_shades(const Thumbnail *thumbnail, int64_t index, int64_t line, uint8_t *shades);
