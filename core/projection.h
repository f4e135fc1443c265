// "Apply this matrix to each pixel": the second kind of work that a back end does.
#pragma once

#include "base/numbers.h"

#include <stdbool.h>

// What becomes of y = weights (x - mean).
typedef enum {
    SCORE_LINEAR, // y itself: one output a row
    SCORE_ENERGY, // y . y; weights are square and lower triangular
    SCORE_COSINE, // (y . direction)^2 / y . y, or 0 where y is 0; weights as for SCORE_ENERGY
} Score;

// All in stored values. A band that is left out has zeros in its column of weights.
typedef struct {
    double *mean;      // bands
    double *weights;   // rows x bands, row by row
    double *direction; // bands, of length 1; SCORE_COSINE only
} Projection;

// Whether the weights are square and lower triangular.
PORTABLE bool score_is_whitened(Score score)
{
    return score == SCORE_ENERGY || score == SCORE_COSINE;
}

// `energy` is y . y, and `along` is y . direction.
PORTABLE float score_of(Score score, double energy, double along)
{
    return (float)(score == SCORE_ENERGY || energy == 0 ? energy : along * along / energy);
}
