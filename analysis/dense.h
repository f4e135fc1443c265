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
// A size x size copy. Fails on an entry that is not finite.
double *subset_gather(const BandSubset *subset, const double *matrix, Error *error);
// Spreads `size` values over `bands`, with `fill` between them.
void subset_scatter(const BandSubset *subset, const double *values, double fill, double *row);

// The eigenvalues, rising. Destroys `matrix`; with `vectors`, its row i becomes the i-th eigenvector. It
// takes the NULL of a call that has failed to make the matrix, and returns NULL.
double *dense_eigen(const BandSubset *subset, double *matrix, bool vectors, Error *error);

// The same, where only the last `count` rows need become eigenvectors.
double *dense_largest_eigen(const BandSubset *subset, double *matrix, int64_t count, Error *error);

// In place: the lower Cholesky factor. False if the matrix is not positive definite.
bool dense_factor(double *matrix, int size);
// Turns `vector` into M^-1 vector, given what dense_factor made of M.
void dense_solve(const double *factor, int size, double *vector);

// Size x size. Also gives the reciprocals of the standard deviations.
double *dense_correlation(const BandSubset *subset, const double *covariance, double **scales, Error *error);
// An eigenvalue of a correlation matrix under this share of the largest is the error of float64 arithmetic.
double dense_rank_tolerance(int size);
// How many of the rising eigenvalues are more than that error.
int dense_count_rank(const double *rising, int size);
// The rank of the correlation matrix, so that the bands' units do not matter.
bool dense_rank(const BandSubset *subset, const double *covariance, int64_t *rank, Error *error);

// The lower triangular W, size x size, for which W C W' = I. A singular matrix is an error, in which it is
// called `name`. `cure` is "", or the first item of its advice.
double *dense_whitener(const BandSubset *subset, const double *covariance, const char *name, const char *cure,
                       Error *error);

// C^-1, size x size and exactly symmetric.
double *dense_inverse(const BandSubset *subset, const double *covariance, Error *error);
