// The survey's maps, and how significant their scores are beside the background's. docs/plumes.md has the
// steps.
#pragma once

#include "base/arena.h"

enum { SURVEY_PLAIN, SURVEY_BLIND, SURVEY_FILTERS };

enum { SURVEY_SHORT_COLUMN = 100 }; // in a column of fewer pixels, a plume can lose half its mass to the mean

typedef enum {
    PIXEL_VALID = 1,
    PIXEL_ELIGIBLE = 2, // it may be background
    PIXEL_SUMMED = 4,   // it is in its column's sums
    PIXEL_SCORED = 8,
    PIXEL_IN_PLUME = 16,
    PIXEL_NEAR_PLUME = 32,
    PIXEL_DARK = 64,
    PIXEL_VISITED = 128,
} PixelFlag;

static inline bool pixel_is_background(uint8_t flags)
{
    return (flags & (PIXEL_SCORED | PIXEL_ELIGIBLE | PIXEL_NEAR_PLUME | PIXEL_DARK)) ==
           (PIXEL_SCORED | PIXEL_ELIGIBLE);
}

// Each map has a value for every pixel, column after column.
typedef struct {
    int64_t lines, samples;
    uint8_t *flags;
    float *scores[SURVEY_FILTERS], *gains[SURVEY_FILTERS], *enhancements[SURVEY_FILTERS];
    float *significances[SURVEY_FILTERS];
    void *scratch[SURVEY_FILTERS];                // four bytes a pixel
    struct SampledPixel *sampled[SURVEY_FILTERS]; // the sample of pixels that medians are taken of

    // survey_maps_complete sets these two, which reuse the memory of arrays above.
    float *uncertainties;
    int32_t *labels; // 0, or the plume's number
} SurveyMaps;

int64_t survey_maps_bytes(int64_t pixels);
bool survey_maps_open(SurveyMaps *maps, int64_t lines, int64_t samples, Arena *arena, Error *error);

// Sets one filter's significances. The two filters may be done at once.
void survey_find_significance(const SurveyMaps *maps, int filter);
// Sets the uncertainties, clears the labels and the enhancements of dark pixels, and leaves only the pixels
// of plumes unvisited.
void survey_maps_complete(SurveyMaps *maps);
