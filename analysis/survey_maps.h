// From the survey's scores to outlines and their sums. docs/plumes.md has the steps.
#pragma once

#include "base/arena.h"
#include "core/gas.h"

enum { SURVEY_PLAIN, SURVEY_BLIND, SURVEY_FILTERS };

enum { SURVEY_SHORT_COLUMN = 100 }; // pixels; in fewer, a plume can lose over half its mass to the mean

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

// Each has a value for every pixel, column after column.
typedef struct {
    int64_t lines, samples;
    uint8_t *flags;
    float *scores[SURVEY_FILTERS], *gains[SURVEY_FILTERS], *enhancements[SURVEY_FILTERS];
    float *significances[SURVEY_FILTERS];
    void *scratch[SURVEY_FILTERS];              // four bytes a pixel
    struct SampledPixel *drawn[SURVEY_FILTERS]; // those that medians are taken of

    // survey_finish sets these, in the place of others.
    float *uncertainties;
    int32_t *labels; // 0, or the plume's number
} SurveyMaps;

int64_t survey_maps_bytes(int64_t pixels);
bool survey_maps_open(SurveyMaps *maps, int64_t lines, int64_t samples, Arena *arena, Error *error);

// Sets one filter's significances. The two filters may be done at once.
void survey_find_significance(const SurveyMaps *maps, int filter);
// Marks the pixels that are in and near plumes.
void survey_outline(const SurveyMaps *maps);

// Completes the maps, and lists the plumes from the heaviest down, with lines and samples of the maps. The
// list's pixel size, wind and molar mass must be set.
bool survey_finish(SurveyMaps *maps, PlumeList *list, Arena *arena, Error *error);
