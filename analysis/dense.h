// Dense linear algebra on the bands that vary. Matrices are stored by rows, and come from the subset's arena.
#pragma once

#include "base/arena.h"

typedef struct {
    Arena *arena;
    int64_t bands;  // of the full matrices
    int size;       // how many are neither dead nor constant; may be 0
    int64_t *index; // their places among the bands
} BandSubset;

// Every function of analysis/ that calls BLAS starts here, so this also makes room for its buffer.
bool subset_find(BandSubset *subset, const double *covariance, int64_t bands, Arena *arena, Error *error);
// As subset_find, but fails if no band varies.
bool subset_require(BandSubset *subset, const double *covariance, int64_t bands, Arena *arena, Error *error);
// Returns a copy of the subset's rows and columns. Fails on an entry that is not finite.
double *subset_gather(const BandSubset *subset, const double *matrix, Error *error);
// Spreads `size` values over `bands`, with `fill` between them.
void subset_scatter(const BandSubset *subset, const double *values, double fill, double *row);

// Returns the eigenvalues in rising order, and destroys `matrix`. With `vectors`, its row i becomes the i-th
// eigenvector. A NULL `matrix`, from a call that has failed, gives NULL.
double *dense_eigen(const BandSubset *subset, double *matrix, bool vectors, Error *error);

// As dense_eigen, but only the last `count` rows are sure to become eigenvectors.
double *dense_largest_eigen(const BandSubset *subset, double *matrix, int64_t count, Error *error);

// Replaces `matrix` with its lower Cholesky factor. Returns false if it is not positive definite.
bool dense_factor(double *matrix, int size);
// Turns `vector` into M^-1 vector, given what dense_factor made of M.
void dense_solve(const double *factor, int size, double *vector);

// Returns the subset's correlation matrix, and sets `scales` to the reciprocals of the standard deviations.
double *dense_correlation(const BandSubset *subset, const double *covariance, double **scales, Error *error);
// An eigenvalue of a correlation matrix under this share of the largest is the error of float64 arithmetic.
double dense_rank_tolerance(int size);
// Counts the rising eigenvalues that are above dense_rank_tolerance of the largest.
int dense_count_rank(const double *rising, int size);
// The rank of the correlation matrix, so that the bands' units do not matter.
bool dense_rank(const BandSubset *subset, const double *covariance, int64_t *rank, Error *error);

// Returns the lower triangular W, size x size, for which W C W' = I. A singular matrix is an error, whose
// message calls it `name` and starts its advice with `cure`, which may be "".
double *dense_whitener(const BandSubset *subset, const double *covariance, const char *name, const char *cure,
                       Error *error);

// C^-1, size x size and exactly symmetric.
double *dense_inverse(const BandSubset *subset, const double *covariance, Error *error);
