// Matrices that follow from a covariance. All are bands x bands and exactly symmetric, with NaN in the rows
// and columns of dead bands. Errors name no file: the caller puts it in front.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Replaces C with (1 - amount) C + amount diag(C).
void matrix_shrink(double *covariance, int64_t bands, double amount);

// The correlations of a constant band are NaN.
void matrix_correlation(const double *covariance, int64_t bands, double *correlation);

// Leaves out dead and constant bands, as NaN. A singular matrix is an error (STATUS_FILE) that gives its
// rank.
bool matrix_inverse(const double *covariance, int64_t bands, double *inverse, Error *error);

typedef struct {
    int64_t size; // the bands that are not dead
    int64_t rank;
    double condition; // infinite if rank < size
} Conditioning;

// Fills the first `size` of `eigenvalues`, largest first.
bool matrix_eigenvalues(const double *covariance, int64_t bands, double *eigenvalues,
                        Conditioning *conditioning, Error *error);

// Returns the most memory that any function in analysis/ allocates.
int64_t analysis_bytes(int64_t bands);
