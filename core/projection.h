// "Apply this matrix to each pixel": the second kind of work that a back end does.
#pragma once

#include "base/numbers.h"

#include <math.h>
#include <stdbool.h>

// What becomes of y = weights (x - mean). The entries of y are called its axes.
typedef enum {
    SCORE_LINEAR, // y itself
    SCORE_ENERGY, // y . y
    SCORE_COSINE, // for each direction, the square of its cosine with y; 0 where y is 0
    SCORE_ANGLE,  // for each direction, its angle with y in radians; NaN where y is 0
} Score;

typedef enum {
    WEIGHTS_DENSE,
    WEIGHTS_TRIANGULAR, // they have a row for each band, and zeros above the diagonal
    WEIGHTS_DIAGONAL,   // their one row multiplies the pixel band by band
} WeightsForm;

// What the projections of all groups have in common.
typedef struct {
    Score score;
    WeightsForm form;
    int64_t rows;       // of weights
    int64_t directions; // 0 unless the score has them
} ProjectionShape;

// A projection takes stored values, and is laid out by projection_at. A band that is left out has zeros in
// its column of weights.
typedef struct {
    double *mean;       // bands
    double *weights;    // rows x bands, row by row
    double *directions; // directions x axes; each has length 1
} Projection;

PORTABLE int64_t shape_axes(ProjectionShape shape, int64_t bands)
{
    return shape.form == WEIGHTS_DIAGONAL ? bands : shape.rows;
}

// The number of scores for each pixel.
PORTABLE int64_t shape_outputs(ProjectionShape shape)
{
    if (shape.score == SCORE_LINEAR)
        return shape.rows;
    return shape.score == SCORE_ENERGY ? 1 : shape.directions;
}

// Returns the number of doubles in one projection.
PORTABLE int64_t projection_size(ProjectionShape shape, int64_t bands)
{
    return (1 + shape.rows) * bands + shape.directions * shape_axes(shape, bands);
}

// Lays a projection out over projection_size doubles.
// NOLINTNEXTLINE(readability-non-const-parameter): the projection is written through it
PORTABLE Projection projection_at(double *values, ProjectionShape shape, int64_t bands)
{
    const Projection projection = {values, values + bands, values + (1 + shape.rows) * bands};
    return projection;
}

// The arc cosine to 2e-8, by formula 4.4.46 of Abramowitz and Stegun. Unlike acos, a loop of it is
// vectorised.
PORTABLE double angle_of(double cosine)
{
    const double x = fabs(cosine) > 1 ? 1 : fabs(cosine);
    const double high = 0.0308918810 + x * (-0.0170881256 + x * (0.0066700901 - x * 0.0012624911));
    const double angle =
        sqrt(1 - x) *
        (1.5707963050 + x * (-0.2145988016 + x * (0.0889789874 + x * (-0.0501743046 + x * high))));
    return cosine < 0 ? M_PI - angle : angle;
}

// `energy` is y . y, and `along` is y . direction.
PORTABLE float score_of(Score score, double energy, double along)
{
    if (score == SCORE_ANGLE)
        return (float)angle_of(along / sqrt(energy));
    return (float)(score == SCORE_ENERGY || energy == 0 ? energy : along * along / energy);
}
