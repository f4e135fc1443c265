// The survey's search: it sums and scores each column, outlines the plumes, and repeats that with the plumes
// kept out of the background.
#pragma once

#include "analysis/survey_filter.h"
#include "engine/plume/gas_job.h"
#include "engine/plume/shelf.h"
#include "stream/strip_plan.h"

enum { SURVEY_ROUNDS = 3 };

typedef struct {
    SurveyScratch scratch;
    void *values;        // of a column
    double *sums, *pool; // a column's sums, and the triangle of its pool
    uint32_t *numbers;
} SurveyWorker;

typedef struct {
    GasJob *job;
    Arena arena;
    Window window;
    int64_t bands, pixel_bytes, sums_bytes;

    int threads;
    PlanRequest reading;
    int64_t reading_bytes, slab_lines, shelf_room;
    SurveyWorker *workers;
    Strip slab; // some whole lines, on their way to the shelf
    PixelCounts counts;
    Shelf values, sums;

    SurveyMaps maps;
    int64_t *summed; // for each column, the pixels in its sums
    bool *dead;      // columns x bands
    double *smoothness;
    int64_t reach;
    bool *changed; // for each column, whether its sums have changed since it was last scored
    ProgressSpan span;
} Survey;

// The cube must be on the shelf of values. Fails if no column can be scored.
bool survey_search(Survey *survey, Error *error);
