// With S the covariance of n pixels, h = (1 - A) / (n - 1), G = n h S + A diag S and d = z' G^-1 z, the best
// A has the least ln det G + mean(ln(1 - h d) + d / (1 - h d)). In the eigenvectors of the correlation matrix
// G is diagonal for every A.
#include "analysis/shrinkage.h"

#include "analysis/dense.h"

#include <cblas.h>
#include <math.h>

enum { CANDIDATES = 201 };
enum { FACTORS_PER_LOG = 16 }; // a product of so few factors cannot underflow

typedef struct {
    int size;
    double *rotation; // size x bands: from centred pixels to the eigenvectors' coordinates
    double *inverses; // CANDIDATES x size: the diagonal of G^-1
    double shares[CANDIDATES], losses[CANDIDATES]; // h, and n times the criterion
} Candidates;

static double candidate(int index)
{
    return pow(10, -10 + 0.05 * index);
}

int64_t shrinkage_bytes(int64_t bands)
{
    return (2 * bands * GAS_CHUNK + CANDIDATES * (bands + GAS_CHUNK)) * (int64_t)sizeof(double);
}

static bool diagonalise(const BandSubset *subset, const double *products, double count,
                        Candidates *candidates, Error *error)
{
    const int size = subset->size;
    double *scales, *vectors = dense_correlation(subset, products, &scales, error);
    const double *eigenvalues = dense_eigen(subset, vectors, true, error);
    candidates->size = size;
    candidates->rotation = arena_alloc(subset->arena, size * subset->bands, sizeof(double), error);
    candidates->inverses = arena_alloc(subset->arena, (int64_t)CANDIDATES * size, sizeof(double), error);
    if (error->status)
        return false;
    for (int64_t row = 0; row < size; row++)
        for (int i = 0; i < size; i++)
            candidates->rotation[row * subset->bands + subset->index[i]] =
                vectors[row * size + i] * scales[i] * sqrt(count - 1);
    for (int index = 0; index < CANDIDATES; index++) {
        const double amount = candidate(index), share = (1 - amount) / (count - 1);
        candidates->shares[index] = share;
        candidates->losses[index] = 0;
        for (int i = 0; i < size; i++) {
            const double variance = count * share * fmax(eigenvalues[i], 0) + amount;
            candidates->inverses[(int64_t)index * size + i] = 1 / variance;
            candidates->losses[index] += count * log(variance);
        }
    }
    return true;
}

// `distances` are count x CANDIDATES.
static void add_losses(Candidates *candidates, const double *distances, int64_t count)
{
    for (int64_t first = 0; first < count; first += FACTORS_PER_LOG)
        for (int index = 0; index < CANDIDATES; index++) {
            double product = 1, sum = 0;
            for (int64_t i = first; i < min64(first + FACTORS_PER_LOG, count); i++) {
                const double distance = distances[i * CANDIDATES + index];
                const double rest = 1 - candidates->shares[index] * distance;
                product *= rest > 0 ? rest : NAN;
                sum += distance / rest;
            }
            candidates->losses[index] += log(product) + sum;
        }
}

static bool find_losses(const GasPixels *pixels, const double *mean, Candidates *candidates, Arena *arena,
                        Error *error)
{
    const int bands = (int)pixels->bands, size = candidates->size;
    double *rows = arena_alloc(arena, (int64_t)GAS_CHUNK * bands, sizeof(double), error);
    double *squares = arena_alloc(arena, (int64_t)GAS_CHUNK * size, sizeof(double), error);
    double *distances = arena_alloc(arena, (int64_t)GAS_CHUNK * CANDIDATES, sizeof(double), error);
    for (int64_t done = 0; !error->status && done < pixels->background; done += GAS_CHUNK) {
        const int count = (int)min64(GAS_CHUNK, pixels->background - done);
        gas_pixels_load(pixels, pixels->numbers + done, count, mean, rows);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, size, bands, 1, rows, bands,
                    candidates->rotation, bands, 0, squares, size);
        for (int i = 0; i < count * size; i++)
            squares[i] *= squares[i];
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, CANDIDATES, size, 1, squares, size,
                    candidates->inverses, size, 0, distances, CANDIDATES);
        add_losses(candidates, distances, count);
    }
    return !error->status;
}

bool shrinkage_choose(const GasPixels *pixels, const double *mean, const double *products, double *shrinkage,
                      Error *error)
{
    Arena arena = {0};
    BandSubset subset;
    Candidates candidates;
    bool ok = subset_require(&subset, products, pixels->bands, &arena, error);
    ok = ok && diagonalise(&subset, products, (double)pixels->background, &candidates, error);
    ok = ok && find_losses(pixels, mean, &candidates, &arena, error);
    int best = CANDIDATES - 1; // the largest shrinkage always has a finite loss
    for (int index = best; ok && index >= 0; index--)
        if (candidates.losses[index] <= candidates.losses[best])
            best = index;
    *shrinkage = candidate(best);
    arena_free(&arena);
    return ok;
}
