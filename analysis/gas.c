// In the comments, x is a pixel, m0 and C0 are the background's mean and covariance, z = x - m0, k is the
// unit absorption, t is the target, w = C^-1 t and q = t'w.
#include "analysis/gas.h"

#include "analysis/matrices.h"
#include "analysis/rounding.h"
#include "analysis/shrinkage.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define PPM_M 1e5 // in one unit of k
#define SPARSITY_OFFSET 1e-9
#define LEAST_NOISE_SIGNAL 1e-5
#define LEAST_GROUND_ALBEDO 1e-3 // even water has more

// The whitener W through which C^-1 = W'W is applied. Bands that are constant in the group are left out.
typedef struct {
    Arena arena;
    BandSubset subset;
    const double *whitener;
    double *compact; // two vectors
} Inverse;

// The pixels of the sparse filter that are still above 0. One that reaches 0 stays there.
typedef struct {
    uint32_t *numbers;
    double *enhancements, *albedos;
    int64_t count, background;
    // The next three are sums over the background of s, s^2 and s z, where s = albedo x enhancement.
    double sum, sum_of_squares;
    double *weighted;
} Survivors;

typedef struct {
    const GasFilter *filter;
    GasPixels *pixels;
    const GasMaps *maps;
    int bands;
    double shrinkage;
    double *mean, *covariance; // m0, and C0 before shrinking
    Inverse inverse;
    double *target, *weights;
    double energy; // q
    double *rows;  // a chunk of z
    Survivors survivors;
    double *scratch; // four vectors
} GasGroup;

int64_t gas_filter_bytes(int64_t bands, int64_t pixels)
{
    const int64_t survivors = pixels * (int64_t)(sizeof(uint32_t) + 2 * sizeof(double));
    return survivors + analysis_bytes(bands) + shrinkage_bytes(bands) +
           (GAS_CHUNK + 8) * bands * (int64_t)sizeof(double);
}

// Finds the inverse of C0 - b u' - u b' + v u u' after shrinking it. With a NULL `u` it inverts C0 itself.
static bool invert(GasGroup *group, const double *u, const double *b, double v, Error *error)
{
    const int64_t bands = group->bands;
    Inverse *inverse = &group->inverse;
    arena_free(&inverse->arena);
    double *matrix = arena_copy(&inverse->arena, group->covariance, bands * bands, sizeof *matrix, error);
    inverse->compact = arena_alloc(&inverse->arena, 2 * bands, sizeof(double), error);
    if (!matrix || !inverse->compact)
        return false;
    for (int64_t i = 0; u && i < bands; i++)
        for (int64_t j = 0; j < bands; j++)
            matrix[i * bands + j] += v * (u[i] * u[j]) - (b[i] * u[j] + u[i] * b[j]);
    matrix_shrink(matrix, bands, group->shrinkage);
    if (!subset_require(&inverse->subset, group->covariance, bands, &inverse->arena, error))
        return false;
    inverse->whitener = dense_whitener(&inverse->subset, matrix, "covariance", "", error);
    return inverse->whitener;
}

static void solve(const Inverse *inverse, const double *vector, double *solution)
{
    const int size = inverse->subset.size;
    for (int i = 0; i < size; i++)
        inverse->compact[i] = vector[inverse->subset.index[i]];
    // This is W'W x, a row of W at a time. OpenBLAS's dtrmv would take a lock that all threads share.
    double *product = inverse->compact + size;
    memset(product, 0, (size_t)size * sizeof *product);
    for (int i = 0; i < size; i++) {
        const double *row = inverse->whitener + (int64_t)i * size;
        cblas_daxpy(i + 1, cblas_ddot(i + 1, row, 1, inverse->compact, 1), row, 1, product, 1);
    }
    subset_scatter(&inverse->subset, product, 0, solution);
}

static double dot(const GasGroup *group, const double *a, const double *b)
{
    return cblas_ddot(group->bands, a, 1, b, 1);
}

// The product of `vector` with each of the chunk's first `count` rows.
static void dot_rows(const GasGroup *group, int64_t count, const double *vector, double *products)
{
    cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)count, group->bands, 1, group->rows, group->bands, vector,
                1, 0, products, 1);
}

static void map_uncertainty(const GasGroup *group, const double *z, uint32_t number)
{
    double response = 0, variance = 0;
    for (int band = 0; band < group->bands; band++) {
        const BandNoise model = group->filter->noise[band];
        const double x = z[band] + group->mean[band], weight = group->weights[band];
        const double noise = model.a * sqrt(model.b + x > 0 ? model.b + x : LEAST_NOISE_SIGNAL) + model.c;
        response += weight * group->filter->absorption[band] * x;
        variance += weight * weight * noise * noise;
    }
    group->maps->sensitivity[number] = (float)(fabs(response) / group->energy);
    group->maps->uncertainty[number] = (float)(PPM_M * sqrt(variance) / fabs(response));
}

static void start_survivors(GasGroup *group)
{
    Survivors *survivors = &group->survivors;
    survivors->count = survivors->background = 0;
    survivors->sum = survivors->sum_of_squares = 0;
    memset(survivors->weighted, 0, (size_t)group->bands * sizeof *survivors->weighted);
}

// Maps a pixel of the sparse filter, and keeps it for the next iteration if it is above 0.
static void settle_pixel(GasGroup *group, uint32_t number, bool background, const double *z,
                         double enhancement, double albedo)
{
    Survivors *survivors = &group->survivors;
    group->maps->enhancement[number] = enhancement <= 0 ? 0 : (float)(PPM_M * enhancement);
    if (!(enhancement > 0))
        return;
    survivors->numbers[survivors->count] = number;
    survivors->enhancements[survivors->count] = enhancement;
    survivors->albedos[survivors->count++] = albedo;
    if (!background)
        return;
    const double signal = albedo * enhancement;
    survivors->background++;
    survivors->sum += signal;
    survivors->sum_of_squares += signal * signal;
    cblas_daxpy(group->bands, signal, z, 1, survivors->weighted, 1);
}

static bool run_classic(GasGroup *group, Error *error)
{
    const GasPixels *pixels = group->pixels;
    const double brightness = dot(group, group->mean, group->mean);
    int64_t black = 0;
    for (int64_t done = 0; done < pixels->count; done += GAS_CHUNK) {
        const int64_t count = min64(GAS_CHUNK, pixels->count - done);
        double matches[GAS_CHUNK], excesses[GAS_CHUNK] = {0};
        gas_pixels_load(pixels, pixels->numbers + done, count, group->mean, group->rows);
        dot_rows(group, count, group->weights, matches);
        if (group->filter->albedo)
            dot_rows(group, count, group->mean, excesses);
        for (int64_t i = 0; i < count; i++) {
            const uint32_t number = pixels->numbers[done + i];
            const double *z = group->rows + i * group->bands;
            const double albedo = group->filter->albedo ? 1 + excesses[i] / brightness : 1;
            black += fabs(albedo) < LEAST_GROUND_ALBEDO;
            // A pixel that is black to within rounding has no enhancement.
            const double enhancement = fabs(albedo) > 1e-12 ? matches[i] / (albedo * group->energy) : NAN;
            if (group->filter->albedo)
                group->maps->albedo[number] = (float)albedo;
            if (group->filter->noise)
                map_uncertainty(group, z, number);
            if (group->filter->kind == GAS_SPARSE)
                settle_pixel(group, number, done + i < pixels->background, z, enhancement, albedo);
            else
                group->maps->enhancement[number] = (float)(PPM_M * enhancement);
        }
    }
    return 2 * black <= pixels->count ||
           FAIL(error, STATUS_FILE,
                "most of its pixels are black beside their mean; leave out wild values with ⟦--valid-min⟧ "
                "and ⟦--valid-max⟧, or fill with ⟦--nodata⟧");
}

// Turns w = C0^-1 t into C^-1 t for C = C0 - b u' - u b' + v u u', by Woodbury's identity.
static void update_weights(GasGroup *group, const double *u, const double *b, double v)
{
    double *solved_u = group->scratch + (int64_t)2 * group->bands, *solved_b = solved_u + group->bands;
    solve(&group->inverse, u, solved_u);
    solve(&group->inverse, b, solved_b);
    const double uu = dot(group, u, solved_u), ub = dot(group, u, solved_b) - 1,
                 bb = dot(group, b, solved_b) - v;
    const double ut = dot(group, u, group->weights), bt = dot(group, b, group->weights);
    const double determinant = uu * bb - ub * ub;
    cblas_daxpy(group->bands, -(bb * ut - ub * bt) / determinant, solved_u, 1, group->weights, 1);
    cblas_daxpy(group->bands, -(uu * bt - ub * ut) / determinant, solved_b, 1, group->weights, 1);
}

// Takes the gas that was found out of the background, and makes the filter anew. That changes the mean to
// m0 - a u, with u the last target, and the covariance by a matrix of rank 2. Sets `shift` to (m0 - m)'w.
static bool refit(GasGroup *group, double *shift, Error *error)
{
    const Survivors *survivors = &group->survivors;
    const double scored = (double)group->pixels->count, background = (double)group->pixels->background;
    const double a = survivors->sum / background,
                 v = (survivors->sum_of_squares - background * a * a) / scored;
    double *u = group->scratch, *b = u + group->bands;
    for (int band = 0; band < group->bands; band++) {
        u[band] = group->target[band];
        b[band] = survivors->weighted[band] / scored;
        group->target[band] = group->filter->absorption[band] * (group->mean[band] - a * u[band]);
    }
    // Shrinking changes the diagonal too, so that the change is no longer of rank 2.
    if (group->shrinkage > 0 && !invert(group, u, b, v, error))
        return false;
    solve(&group->inverse, group->target, group->weights);
    if (group->shrinkage == 0)
        update_weights(group, u, b, v);
    group->energy = fmax(dot(group, group->target, group->weights), 1);
    *shift = a * dot(group, u, group->weights);
    return true;
}

// Survivors are moved towards the front, so each is read before its place is written.
static void rescore(GasGroup *group, double shift)
{
    const Survivors last = group->survivors;
    start_survivors(group);
    for (int64_t done = 0; done < last.count; done += GAS_CHUNK) {
        const int64_t count = min64(GAS_CHUNK, last.count - done);
        double matches[GAS_CHUNK];
        gas_pixels_load(group->pixels, last.numbers + done, count, group->mean, group->rows);
        dot_rows(group, count, group->weights, matches);
        for (int64_t i = 0, at = done; i < count; i++, at++) {
            const double albedo = last.albedos[at];
            const double penalty = 1 / (albedo * (last.enhancements[at] + SPARSITY_OFFSET));
            settle_pixel(group, last.numbers[at], at < last.background, group->rows + i * group->bands,
                         (matches[i] + shift - penalty) / (albedo * group->energy), albedo);
        }
    }
}

static bool allocate(GasGroup *group, Arena *arena, Error *error)
{
    const int64_t bands = group->bands, pixels = group->filter->kind == GAS_SPARSE ? group->pixels->count : 0;
    group->covariance = arena_alloc(arena, bands * bands, sizeof(double), error);
    group->mean = arena_alloc(arena, bands, sizeof(double), error);
    group->target = arena_alloc(arena, bands, sizeof(double), error);
    group->weights = arena_alloc(arena, bands, sizeof(double), error);
    group->rows = arena_alloc(arena, GAS_CHUNK * bands, sizeof(double), error);
    group->scratch = arena_alloc(arena, 4 * bands, sizeof(double), error);
    group->survivors = (Survivors){.numbers = arena_alloc(arena, pixels, sizeof(uint32_t), error),
                                   .enhancements = arena_alloc(arena, pixels, sizeof(double), error),
                                   .albedos = arena_alloc(arena, pixels, sizeof(double), error),
                                   .weighted = arena_alloc(arena, bands, sizeof(double), error)};
    return !error->status;
}

static bool check_rounding(const GasGroup *group, Error *error)
{
    if (group->shrinkage > 0)
        return true;
    // The rounding of a value is a constant error in its logarithm.
    double *sizes = group->scratch;
    for (int64_t band = 0; band < group->bands; band++)
        sizes[band] = group->pixels->logarithm
                          ? 1
                          : hypot(group->mean[band], sqrt(group->covariance[band * (group->bands + 1)]));
    RoundedRank rank;
    if (!rounding_rank(group->covariance, group->bands, (Rounding){group->filter->rounding, sizes, false},
                       &rank, error))
        return false;
    return rank.rank == rank.size ||
           FAIL(error, STATUS_FILE,
                "the covariance is singular to within the rounding of float32: rank %" PRId64 " of %" PRId64
                " bands; use ⟦--shrinkage 1e-6⟧",
                rank.rank, rank.size);
}

// One wild value makes its band's deviation larger than any band's mean.
static bool may_hold_wild_values(const GasGroup *group)
{
    double largest_mean = 0, largest_sum = 0;
    for (int64_t band = 0; band < group->bands; band++) {
        largest_mean = fmax(largest_mean, fabs(group->mean[band]));
        largest_sum = fmax(largest_sum, group->covariance[band * (group->bands + 1)]);
    }
    // In logarithms, a deviation above 1 means values that are e times as large as the rest.
    return sqrt(largest_sum / (double)group->pixels->background) >
           (group->pixels->logarithm ? 1 : largest_mean);
}

static bool check_count(const GasGroup *group, GasSummary *summary, Error *error)
{
    const GasPixels *pixels = group->pixels;
    const char *kind = pixels->logarithm ? " that are above 0 in every band" : "";
    if (pixels->background < 2)
        return FAIL(error, STATUS_FILE, "has too few valid pixels%s", kind);
    summary->thin = pixels->background < GAS_LEAST_PIXELS_PER_BAND * pixels->bands;
    if (!summary->thin || group->filter->allows_thin)
        return true;
    return FAIL(error, STATUS_FILE,
                "has only %" PRId64
                " valid pixels%s for %d bands, so its gas would be taken for background; make the groups "
                "larger, as with ⟦--columns 0⟧, or choose fewer ⟦--wavelengths⟧",
                pixels->background, kind, group->bands);
}

// Finds m0 and C0, and the classic filter's target and weights.
static bool fit(GasGroup *group, GasSummary *summary, Error *error)
{
    const GasFilter *filter = group->filter;
    GasPixels *pixels = group->pixels;
    if (!check_count(group, summary, error))
        return false;
    gas_pixels_moments(pixels, group->mean, group->covariance, group->rows);
    const int64_t count = pixels->count;
    if (may_hold_wild_values(group))
        gas_pixels_drop_wild(pixels);
    summary->wild = count - pixels->count;
    if (summary->wild)
        gas_pixels_moments(pixels, group->mean, group->covariance, group->rows);
    if (filter->chooses_shrinkage &&
        !shrinkage_choose(pixels, group->mean, group->covariance, &group->shrinkage, error))
        return false;
    // The sparse filter's result depends on the scale of the covariance, so it has the same divisor as in
    // mag1c.
    cblas_dscal(group->bands * group->bands, 1 / (double)pixels->count, group->covariance, 1);
    if (!invert(group, NULL, NULL, 0, error) || !check_rounding(group, error))
        return false;
    for (int band = 0; band < group->bands; band++)
        group->target[band] = filter->absorption[band] * (pixels->logarithm ? 1 : group->mean[band]);
    solve(&group->inverse, group->target, group->weights);
    group->energy = dot(group, group->target, group->weights);
    if (!isnormal(group->energy))
        return FAIL(error, STATUS_FILE, "has no signal in the bands where the gas absorbs");
    summary->shrinkage = group->shrinkage;
    summary->noise = PPM_M * sqrt((double)pixels->count / (double)(pixels->background - 1) / group->energy);
    return true;
}

static bool run(GasGroup *group, GasSummary *summary, Error *error)
{
    if (!fit(group, summary, error) || !run_classic(group, error))
        return false;
    // The sparse filter does not converge within its iterations, so it ends early only when no pixel is left.
    for (int64_t i = 0; i < group->filter->iterations && group->survivors.count; i++) {
        double shift = 0;
        if (group->filter->go_on && !group->filter->go_on(group->filter->user, error))
            return false;
        if (!refit(group, &shift, error))
            return false;
        rescore(group, shift);
    }
    return true;
}

static void blank(float *map, const GasPixels *pixels)
{
    for (int64_t i = 0; map && i < pixels->count; i++)
        map[pixels->numbers[i]] = NAN;
}

bool gas_filter_run(const GasFilter *filter, GasPixels *pixels, const GasMaps *maps, GasSummary *summary,
                    Error *error)
{
    Arena arena = {0};
    GasGroup group = {filter, pixels, maps, (int)pixels->bands, .shrinkage = filter->shrinkage};
    *summary = (GasSummary){0};
    const bool ok = allocate(&group, &arena, error) && run(&group, summary, error);
    if (!ok) {
        *summary = (GasSummary){.noise = NAN, .shrinkage = NAN, .failed = true};
        blank(maps->enhancement, pixels);
        blank(maps->albedo, pixels);
        blank(maps->uncertainty, pixels);
        blank(maps->sensitivity, pixels);
    }
    summary->count = pixels->count;
    arena_free(&group.inverse.arena);
    arena_free(&arena);
    return ok;
}
