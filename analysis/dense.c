// LAPACK reads a matrix column by column, so its upper triangle is the lower one here. The _work calls are
// used because the others print when they run out of memory.
#include "analysis/dense.h"

#include "base/blas_room.h"
#include "core/samples.h"

#include <cblas.h>
#include <float.h>
#include <inttypes.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { PANEL = 8 }; // The columns that are factored, or the rows that are inverted, at a time.

bool subset_find(BandSubset *subset, const double *covariance, int64_t bands, Arena *arena, Error *error)
{
    *subset = (BandSubset){arena, bands, 0, arena_alloc(arena, bands, sizeof *subset->index, error)};
    if (!subset->index || !blas_make_room(1, error))
        return false;
    for (int64_t band = 0; band < bands; band++)
        if (covariance[band * bands + band] > 0)
            subset->index[subset->size++] = band;
    return true;
}

bool subset_require(BandSubset *subset, const double *covariance, int64_t bands, Arena *arena, Error *error)
{
    if (!subset_find(subset, covariance, bands, arena, error))
        return false;
    if (subset->size)
        return true;
    for (int64_t band = 0; band < bands; band++)
        if (!isnan(covariance[band * bands + band]))
            return FAIL(
                error, STATUS_FILE,
                "every band is constant or dead, so the covariance has rank 0; choose pixels that vary");
    return FAIL(error, STATUS_FILE, "too few valid pixels for a covariance; choose more pixels");
}

// Copies the subset's entries, each times the scales of its row and column. Returns whether all are finite.
VECTORISED static bool gather_scaled(const BandSubset *subset, const double *matrix, const double *scales,
                                     double *restrict copy)
{
    const int64_t size = subset->size;
    int64_t infinite = 0;
    for (int64_t i = 0; i < size; i++, copy += size) {
        const double *row = matrix + subset->index[i] * subset->bands;
        if (size == subset->bands)
            memcpy(copy, row, (size_t)size * sizeof *copy);
        else
            for (int64_t j = 0; j < size; j++)
                copy[j] = row[subset->index[j]];
        for (int64_t j = 0; j < size; j++)
            infinite += !(fabs(copy[j]) <= DBL_MAX);
        for (int64_t j = 0; scales && j < size; j++)
            copy[j] = copy[j] * scales[i] * scales[j];
    }
    return !infinite;
}

static double *gather(const BandSubset *subset, const double *matrix, const double *scales, Error *error)
{
    double *copy = arena_reserve(subset->arena, (int64_t)subset->size * subset->size, sizeof *copy, error);
    if (!copy || gather_scaled(subset, matrix, scales, copy))
        return copy;
    error_set(error, STATUS_FILE, "the covariance is not finite; check the ignore value (⟦--nodata⟧)");
    return NULL;
}

double *subset_gather(const BandSubset *subset, const double *matrix, Error *error)
{
    return gather(subset, matrix, NULL, error);
}

void subset_scatter(const BandSubset *subset, const double *values, double fill, double *row)
{
    if (subset->size == subset->bands) {
        memmove(row, values, (size_t)subset->size * sizeof *row);
        return;
    }
    for (int64_t band = 0; band < subset->bands; band++)
        row[band] = fill;
    for (int i = 0; i < subset->size; i++)
        row[subset->index[i]] = values[i];
}

static bool refuse_eigenvalues(Error *error)
{
    return FAIL(error, STATUS_FILE, "the eigenvalues did not converge; try ⟦--shrinkage⟧ or fewer ⟦--bands⟧");
}

double *dense_eigen(const BandSubset *subset, double *matrix, bool vectors, Error *error)
{
    const int size = subset->size;
    double *rising = arena_alloc(subset->arena, size, sizeof *rising, error);
    if (!matrix || !rising)
        return NULL;
    const char job = vectors ? 'V' : 'N';
    double reals = 0;
    lapack_int integers = 0;
    LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, job, 'U', size, matrix, size, rising, &reals, -1, &integers, -1);
    Arena arena = {0};
    double *work = arena_reserve(&arena, (int64_t)reals, sizeof *work, error);
    lapack_int *integer_work = arena_alloc(&arena, integers, sizeof *integer_work, error);
    bool ok = work && integer_work;
    if (ok && LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, job, 'U', size, matrix, size, rising, work,
                                  (lapack_int)reals, integer_work, integers))
        ok = refuse_eigenvalues(error);
    arena_free(&arena);
    return ok ? rising : NULL;
}

// LAPACK's own drivers give either all the values and all the vectors, or some of both.
static bool find_largest(double *matrix, int size, int count, double *rising, Arena *arena, Error *error)
{
    enum { WORK = 64, INTEGER_WORK = 2 }; // for each row
    double *diagonal = arena_alloc(arena, size, (5 + WORK) * sizeof(double), error);
    double *vectors = arena_alloc(arena, (int64_t)size * count, sizeof(double), error);
    lapack_int *integers = arena_alloc(arena, size, (2 + INTEGER_WORK) * sizeof(lapack_int), error);
    if (error->status)
        return false;
    double *beside = diagonal + size, *copy = beside + size, *reflectors = copy + size,
           *some = reflectors + size, *work = some + size;
    if (LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'U', size, matrix, size, diagonal, beside, reflectors, work,
                            WORK * size))
        return false;
    cblas_dcopy(size, diagonal, 1, rising, 1);
    cblas_dcopy(size, beside, 1, copy, 1);
    if (LAPACKE_dsterf_work(size, rising, copy))
        return false;
    lapack_int *blocks = integers, *splits = blocks + size, *more = splits + size;
    for (int i = 0; i < count; i++) {
        some[i] = rising[size - count + i];
        blocks[i] = 1;
    }
    splits[0] = size;
    if (LAPACKE_dstein_work(LAPACK_COL_MAJOR, size, diagonal, beside, count, some, blocks, splits, vectors,
                            size, work, more, more + size) ||
        LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'U', 'N', size, count, matrix, size, reflectors, vectors,
                            size, work, WORK * size))
        return false;
    cblas_dcopy(size * count, vectors, 1, matrix + (int64_t)(size - count) * size, 1);
    return true;
}

double *dense_largest_eigen(const BandSubset *subset, double *matrix, int64_t count, Error *error)
{
    const int size = subset->size;
    double largest = 0;
    for (int64_t i = 0; matrix && i < size; i++)
        largest = fmax(largest, matrix[i * (size + 1)]);
    // Only the whole driver scales a matrix whose squares would leave the range of float64.
    if (count < 1 || 4 * count > size || !(largest > 1e-100 && largest < 1e100))
        return dense_eigen(subset, matrix, true, error);
    Arena arena = {0};
    double *rising = arena_alloc(subset->arena, size, sizeof *rising, error);
    const bool found = rising && find_largest(matrix, size, (int)count, rising, &arena, error);
    arena_free(&arena);
    return found || refuse_eigenvalues(error) ? rising : NULL;
}

// Sums of floats are good to about 1e-14, which sets the floor.
double dense_rank_tolerance(int size)
{
    return fmax(1e-13, size * DBL_EPSILON);
}

int dense_count_rank(const double *rising, int size)
{
    int rank = 0;
    // A negative eigenvalue can only be error, so positive ones of its size are too, as in single precision.
    for (int i = 0; i < size; i++)
        rank += rising[i] > fmax(dense_rank_tolerance(size) * rising[size - 1], -2 * rising[0]);
    return rank;
}

double *dense_correlation(const BandSubset *subset, const double *covariance, double **scales, Error *error)
{
    *scales = arena_alloc(subset->arena, subset->size, sizeof **scales, error);
    if (!*scales)
        return NULL;
    for (int i = 0; i < subset->size; i++)
        (*scales)[i] = 1 / sqrt(covariance[subset->index[i] * (subset->bands + 1)]);
    return gather(subset, covariance, *scales, error);
}

bool dense_rank(const BandSubset *subset, const double *covariance, int64_t *rank, Error *error)
{
    Arena arena = {0};
    BandSubset scratch = *subset;
    scratch.arena = &arena;
    double *scales, *matrix = dense_correlation(&scratch, covariance, &scales, error);
    const double *rising = dense_eigen(&scratch, matrix, false, error);
    *rank = rising ? dense_count_rank(rising, subset->size) : 0;
    arena_free(&arena);
    return rising;
}

// Factors `width` columns, from which the products with earlier columns have been subtracted. `panel` starts
// on the diagonal.
VECTORISED static bool factor_panel(double *panel, int64_t rows, int64_t width, int64_t stride)
{
    for (int64_t j = 0; j < width; j++) {
        double *restrict column = panel + j * stride;
        for (int64_t k = 0; k < j; k++)
            for (int64_t i = j; i < rows; i++)
                column[i] -= panel[k * stride + i] * panel[k * stride + j];
        if (!(column[j] > 0))
            return false;
        const double scale = 1 / sqrt(column[j]);
        for (int64_t i = j; i < rows; i++)
            column[i] *= scale;
    }
    return true;
}

// With a few hundred bands, this is up to twice as fast as OpenBLAS's dpotrf, which matters when each column
// of a cube has a matrix.
bool dense_factor(double *matrix, int size)
{
    enum { MOST_BANDS = 512 };
    if (size > MOST_BANDS)
        return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, matrix, size) == 0;
    for (int first = 0; first < size; first += PANEL) {
        const int rows = size - first, width = (int)min64(PANEL, rows);
        double *panel = matrix + (int64_t)first * size + first;
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, rows, width, first, -1, matrix + first, size,
                    matrix + first, size, 1, panel, size);
        if (!factor_panel(panel, rows, width, size))
            return false;
    }
    return true;
}

void dense_solve(const double *factor, int size, double *vector)
{
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, size, factor, size, vector, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, size, factor, size, vector, 1);
}

enum { MOST_OWN_INVERSE = 256 }; // With more bands, LAPACK's inverse of a triangle is the faster.

// Finishes `height` rows of W = L^-1, which hold the products with the rows above them. `factor` has those
// rows of L.
VECTORISED static void invert_panel(double *panel, int64_t first, int64_t height, int64_t stride,
                                    double factor[PANEL][MOST_OWN_INVERSE])
{
    for (int64_t i = 0; i < height; i++) {
        double *restrict row = panel + i * stride;
        row[first + i] = 1;
        for (int64_t k = 0; k < i; k++)
            for (int64_t j = 0; j <= first + k; j++)
                row[j] -= factor[i][first + k] * panel[k * stride + j];
        const double scale = 1 / factor[i][first + i];
        for (int64_t j = 0; j <= first + i; j++)
            row[j] *= scale;
    }
}

// Replaces a matrix by the inverse of its Cholesky factor L, with zeros above the diagonal.
static bool invert_cholesky(double *matrix, int size)
{
    if (size > MOST_OWN_INVERSE) {
        for (int64_t i = 0; i < size; i++)
            memset(matrix + i * size + i + 1, 0, (size_t)(size - i - 1) * sizeof *matrix);
        return !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, matrix, size) &&
               !LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', size, matrix, size);
    }
    if (!dense_factor(matrix, size))
        return false;
    double factor[PANEL][MOST_OWN_INVERSE];
    for (int first = 0; first < size; first += PANEL) {
        const int height = (int)min64(PANEL, size - first);
        double *panel = matrix + (int64_t)first * size;
        // A row of L lies in a column above the diagonal, and is cleared as it is taken.
        for (int64_t k = 0; k < first + height; k++)
            for (int64_t i = 0; i < height; i++) {
                factor[i][k] = matrix[k * size + first + i];
                matrix[k * size + first + i] = 0;
            }
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, height, first, first, -1, factor[0],
                    MOST_OWN_INVERSE, matrix, size, 0, panel, size);
        invert_panel(panel, first, height, size, factor);
    }
    return true;
}

// Turns a correlation matrix R into its inverse Cholesky factor. Returns |R|_1 trace(R^-1), an upper bound on
// its condition number (dpocon's lower bound could not prove full rank), or NaN if R has no such factor.
static double invert_factor(double *matrix, int size)
{
    double norm = 0, trace = 0;
    for (int64_t i = 0; i < size; i++)
        norm = fmax(norm, cblas_dasum(size, matrix + i * size, 1));
    if (!invert_cholesky(matrix, size))
        return NAN;
    for (int i = 0; i < size; i++)
        trace += cblas_ddot(i + 1, matrix + (int64_t)i * size, 1, matrix + (int64_t)i * size, 1);
    return norm * trace;
}

double *dense_whitener(const BandSubset *subset, const double *covariance, const char *name, const char *cure,
                       Error *error)
{
    const int size = subset->size;
    double *scales, *matrix = dense_correlation(subset, covariance, &scales, error);
    if (!matrix)
        return NULL;
    const double bound = invert_factor(matrix, size);
    int64_t rank = size;
    if (!(bound * dense_rank_tolerance(size) < 1) && !dense_rank(subset, covariance, &rank, error))
        return NULL;
    if (isnan(bound) && rank == size)
        rank--;
    if (rank < size) {
        error_set(error, STATUS_FILE,
                  "the %s is singular: rank %" PRId64
                  " of %d bands; use %s⟦--shrinkage⟧ (such as 1e-6), fewer ⟦--bands⟧, or more pixels",
                  name, rank, size, cure);
        return NULL;
    }
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j <= i; j++)
            matrix[i * size + j] *= scales[j];
    return matrix;
}

double *dense_inverse(const BandSubset *subset, const double *covariance, Error *error)
{
    const int size = subset->size;
    double *matrix = dense_whitener(subset, covariance, "covariance", "", error);
    if (!matrix)
        return NULL;
    LAPACKE_dlauum_work(LAPACK_COL_MAJOR, 'U', size, matrix, size); // W' W
    for (int64_t i = 0; i < size; i++) {
        if (!isfinite(matrix[i * size + i])) {
            error_set(error, STATUS_FILE, "the inverse is too large for float64; scale the values up");
            return NULL;
        }
        for (int64_t j = 0; j < i; j++)
            matrix[j * size + i] = matrix[i * size + j];
    }
    return matrix;
}
