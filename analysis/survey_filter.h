// The survey's two matched filters for one column. The plain filter is the usual one, and the blind filter
// also ignores smooth spectral features, such as those of the ground. docs/plumes.md has the formulae.
#pragma once

#include "analysis/gas_pixels.h"
#include "analysis/survey_maps.h"
#include "core/gas.h"

// A column's sums are its mean, and then its centred products as a triangle: each row from the diagonal on.
static inline int64_t survey_triangle(int64_t bands)
{
    return bands * (bands + 1) / 2;
}

// The working memory of one thread.
typedef struct {
    int64_t bands;
    double *matrix, *rows, *weights, *target;
} SurveyScratch;

int64_t survey_scratch_bytes(int64_t bands);
bool survey_scratch_open(SurveyScratch *scratch, int64_t bands, Arena *arena, Error *error);

// Adds the pixels' background to sums of `count` pixels, or with a `sign` of -1 takes it out.
void survey_sum(const SurveyScratch *scratch, const GasPixels *pixels, int sign, int64_t count, double *sums);
// Whether a band of `count` pixels varies so much that a value may be wild.
bool survey_sums_look_wild(const double *sums, int64_t bands, int64_t count);
// Adds `sign` times the products of a column's sums to a triangle.
void survey_pool(const double *sums, int64_t bands, int sign, double *pool);

// The triangle of the relative covariance of the smooth features that the blind filter ignores.
void survey_smoothness(const double *wavelengths, int64_t bands, double *triangle);

typedef struct {
    const double *sums, *pool, *smoothness;
    // The pixels of the column, and the degrees of freedom of the pool of its neighbours.
    int64_t count, pool_freedom;
    const double *logs; // of each band's transmittance at each level
} SurveyColumn;

// Sets the score, the gain (the score for each ppm m) and the enhancement of the pixels, at their numbers
// plus `first`. Returns the noise in ppm m, or NaN if the column has no filter.
double survey_filter(const SurveyScratch *scratch, const SurveyColumn *column, const GasPixels *pixels,
                     const SurveyMaps *maps, int64_t first);
