#include "engine/results/estimate.h"

#include "analysis/matrices.h"
#include "core/samples.h"
#include "engine/results/singular.h"
#include "engine/results/warnings.h"

#include <float.h>
#include <inttypes.h>

enum { MOST_WARNINGS = 20 };
#define SINGLE_ERROR 1e-5 // of a correlation

int64_t estimator_bytes(const Settings *settings, int64_t bands)
{
    const bool regresses = settings->noise == NOISE_REGRESSION;
    const int64_t matrices = 1 + (settings->matrix != MATRIX_COVARIANCE) + regresses;
    return matrices * bands * bands * (int64_t)sizeof(double) +
           (settings->matrix == MATRIX_INVERSE || regresses ? analysis_bytes(bands) : 0);
}

bool estimator_init_in(Estimator *estimator, const Settings *settings, const Sums *sums, double *covariance,
                       Arena *arena, Error *error)
{
    const int64_t bands = sums->header.bands;
    *estimator = (Estimator){.settings = settings,
                             .header = &sums->header,
                             .scaled = header_applies_scale(&sums->header, settings->scaled),
                             .regresses = settings->noise == NOISE_REGRESSION,
                             .mean = arena_alloc(arena, bands, sizeof(double), error),
                             .sizes = arena_alloc(arena, bands, sizeof(double), error)};
    estimator->covariance =
        covariance ? covariance : arena_alloc(arena, bands * bands, sizeof(double), error);
    if (settings->matrix != MATRIX_COVARIANCE)
        estimator->derived = arena_alloc(arena, bands * bands, sizeof(double), error);
    if (error->status || !sums_total_counts(sums, &estimator->counts, arena, error))
        return false;
    counts_drop_bands(&estimator->counts, BAND_SPOILT);
    return true;
}

void counts_keep_model_bands(const PixelCounts *counts, const SumsHeader *header, const Settings *settings,
                             const bool *good)
{
    counts_drop_bands(counts, BAND_SPOILT);
    if (bands_are_named(&settings->bands))
        return;
    counts_drop_bands(counts, BAND_BAD);
    for (int64_t band = 0; good && band < header->bands; band++)
        counts->live[band] &= good[header->source_bands[band]];
}

bool estimator_init(Estimator *estimator, const Settings *settings, const Sums *sums, Arena *arena,
                    Error *error)
{
    return estimator_init_in(estimator, settings, sums, NULL, arena, error);
}

static void fill_nan(double *values, int64_t count)
{
    for (int64_t i = 0; values && i < count; i++)
        values[i] = NAN;
}

// Scales the estimate, halves it for noise, and blanks dead bands. Returns a band that is not finite, or -1.
VECTORISED static int64_t scale_and_blank(const Estimator *estimator)
{
    const SumsHeader *header = estimator->header;
    const int64_t bands = header->bands;
    const bool *live = estimator->counts.live;
    const double half = header->noise == NOISE_NONE ? 1 : 0.5, scale = header->scale_factor;
    const int64_t live_bands = counts_live_bands(&estimator->counts);
    int64_t overflowed = -1;
    for (int64_t i = 0; i < bands; i++) {
        double *row = estimator->covariance + i * bands, *mean = &estimator->mean[i];
        if (estimator->scaled) {
            // An offset cancels in a difference.
            *mean =
                (*mean * header->gains[i] + (header->noise == NOISE_NONE ? header->offsets[i] : 0)) / scale;
            for (int64_t j = 0; j < bands; j++)
                row[j] *= header->gains[i] / scale * (header->gains[j] / scale);
        }
        int64_t finite = 0;
        for (int64_t j = 0; j < bands; j++)
            row[j] *= half;
        for (int64_t j = 0; live_bands < bands && j < bands; j++)
            if (!live[i] || !live[j])
                row[j] = NAN;
        for (int64_t j = 0; j < bands; j++)
            finite += fabs(row[j]) <= DBL_MAX;
        // A band whose own variance overflows is more likely the cause than one that only meets it.
        if (live[i] && finite < live_bands && (overflowed < 0 || !isfinite(row[i])))
            overflowed = i;
        if (!live[i])
            *mean = NAN;
    }
    return overflowed;
}

static bool refuse_too_few(const Estimator *estimator, int64_t count, Error *error)
{
    const PixelCounts *counts = &estimator->counts;
    const char *what = estimator->header->noise == NOISE_NONE ? "pixel" : "pair of neighbouring pixels";
    if (count)
        return FAIL(error, STATUS_FILE, "has only one valid %s, and a covariance with ⟦--ddof 1⟧ needs two",
                    what);
    if (estimator->header->grouping != GROUPING_NONE)
        return FAIL(error, STATUS_FILE, "has no valid %s", what);
    if (!counts->chosen)
        return FAIL(error, STATUS_FILE, "no valid %s is left by the window, shard and masks", what);
    return FAIL(error, STATUS_FILE, "has no %s that is valid in every band; %scheck %s", what,
                counts->seen ? "choose fewer ⟦--bands⟧, or " : "", validity_advice(estimator->settings));
}

bool estimator_check_rank(const Estimator *estimator, Error *error)
{
    const int64_t bands = estimator->header->bands;
    if (estimator->header->arithmetic != ARITHMETIC_SINGLE ||
        estimator->settings->shrinkage > 2 * SINGLE_ERROR)
        return true;
    Arena arena = {0};
    double *correlation = arena_alloc(&arena, bands * bands, sizeof(double), error);
    double *eigenvalues = arena_alloc(&arena, bands, sizeof(double), error);
    Conditioning conditioning = {0};
    if (correlation)
        matrix_correlation(estimator->covariance, bands, correlation);
    const bool ok = correlation && eigenvalues &&
                    matrix_eigenvalues(correlation, bands, eigenvalues, &conditioning, error);
    int64_t rank = 0;
    for (int64_t i = 0; ok && i < conditioning.size; i++)
        rank += eigenvalues[i] > SINGLE_ERROR;
    arena_free(&arena);
    const int64_t components = estimator_components(estimator);
    if (ok && rank < (components ? min64(components, conditioning.size) : conditioning.size))
        return FAIL(error, STATUS_FILE,
                    "the covariance is singular in single precision: rank %" PRId64 " of %" PRId64
                    " bands; use ⟦--precision double⟧, %s⟦--shrinkage⟧ (such as 1e-4), or fewer ⟦--bands⟧",
                    rank, conditioning.size, estimator->for_detector ? "⟦-k⟧ with that rank or less, " : "");
    return ok;
}

static Outcome estimate_too_few(const Estimator *estimator, const Moments *moments, Error *error)
{
    const int64_t bands = moments->bands;
    // One pixel still has a mean.
    if (moments_count(moments)) {
        moments_finish(moments, 0, estimator->mean, estimator->covariance);
        scale_and_blank(estimator);
    } else {
        fill_nan(estimator->mean, bands);
    }
    fill_nan(estimator->covariance, bands * bands);
    refuse_too_few(estimator, moments_count(moments), error);
    return OUTCOME_GROUP_FAILED;
}

bool estimate_by_regression(const Estimator *estimator, int64_t pixels, double *noise, Error *error)
{
    const int64_t bands = estimator->header->bands;
    const double *covariance = estimator->covariance;
    if (estimator->header->noise != NOISE_NONE)
        return FAIL(error, STATUS_OPTIONS,
                    "these are sums of differences, and ⟦--noise regression⟧ needs those of pixels");
    int64_t varying = 0;
    for (int64_t band = 0; band < bands; band++)
        varying += covariance[band * (bands + 1)] > 0;
    if (pixels <= varying || varying < 2)
        return FAIL(
            error, STATUS_FILE,
            "noise by regression needs two bands that vary, and more pixels than bands; there are %" PRId64
            " and %" PRId64,
            varying, pixels);
    Arena arena = {0};
    double *inverse = arena_alloc(&arena, bands * bands, sizeof *inverse, error);
    const bool ok = inverse && estimator_check_rank(estimator, error) &&
                    matrix_inverse(covariance, bands, inverse, error) &&
                    singular_check(estimator, covariance, "covariance", error);
    const double scale = (double)(pixels - estimator->settings->ddof) / (double)(pixels - varying);
    // A dead band stays NaN.
    for (int64_t row = 0, i = 0; ok && row < bands; row++)
        for (int64_t column = 0; column < bands; column++, i++)
            noise[i] = column == row && covariance[i] > 0 ? scale / inverse[i] : 0 * fabs(covariance[i]);
    arena_free(&arena);
    return ok;
}

static Outcome estimate_moments(const Estimator *estimator, const Moments *moments, Error *error)
{
    const Settings *settings = estimator->settings;
    const SumsHeader *header = estimator->header;
    const int64_t bands = header->bands;
    if (estimator->scaled && header->scale_factor == UNKNOWN_SCALING) {
        error_set(error, STATUS_FILE,
                  "cannot be scaled, as the cube's gains, offsets or scale factor were faulty; mend its "
                  "header, and sum it again");
        return OUTCOME_RUN_FAILED;
    }
    if (moments_count(moments) <= settings->ddof)
        return estimate_too_few(estimator, moments, error);
    moments_finish(moments, (int)settings->ddof, estimator->mean, estimator->covariance);
    const int64_t overflowed = scale_and_blank(estimator);
    if (overflowed >= 0) {
        error_set(error, STATUS_FILE, "the sums of band ⟨%" PRId64 "⟩ %s",
                  header->source_bands[overflowed] + 1,
                  header->arithmetic == ARITHMETIC_SINGLE
                      ? "overflow or underflow float32; check ⟦--nodata⟧, or use ⟦--precision double⟧"
                      : "overflow float64; if it holds a fill value, give ⟦--nodata⟧");
        return OUTCOME_RUN_FAILED;
    }
    if (settings->shrinkage > 0)
        matrix_shrink(estimator->covariance, bands, settings->shrinkage);
    if (estimator->regresses &&
        !estimate_by_regression(estimator, moments_count(moments), estimator->covariance, error))
        return outcome_of(error);
    if (settings->matrix == MATRIX_CORRELATION)
        matrix_correlation(estimator->covariance, bands, estimator->derived);
    if (settings->matrix != MATRIX_INVERSE)
        return OUTCOME_DONE;
    if (!estimator_check_rank(estimator, error) ||
        !matrix_inverse(estimator->covariance, bands, estimator->derived, error) ||
        !singular_check(estimator, estimator->covariance, "covariance", error))
        return outcome_of(error);
    return OUTCOME_DONE;
}

Outcome estimator_run(const Estimator *estimator, const Sums *sums, int64_t held, Estimate *estimate,
                      Error *error)
{
    const SumsHeader *header = &sums->header;
    *estimate = (Estimate){.id = header->ids[sums->first_group + held],
                           .count = moments_count(&sums->moments[held]),
                           .mean = estimator->mean,
                           .covariance = estimator->covariance,
                           .matrix = estimator->derived ? estimator->derived : estimator->covariance};
    const Outcome outcome = estimate_moments(estimator, &sums->moments[held], error);
    if (outcome != OUTCOME_DONE) {
        fill_nan(estimator->derived, header->bands * header->bands);
        estimate_locate(header, estimate->id, error);
    }
    return outcome;
}

void estimate_locate(const SumsHeader *header, int64_t id, Error *error)
{
    if (class_name(header->names, id))
        error_prefix(error, "class \"%.200s\"", class_name(header->names, id));
    else if (header->grouping != GROUPING_NONE)
        error_prefix(error, header->grouping == GROUPING_CLASSES ? "class %" PRId64 : "column ⟨%" PRId64 "⟩",
                     id);
    error_prefix(error, "%s", header->origin);
}

const double *estimate_noise(const Settings *settings, const Sums *sums, Arena *arena, Error *error)
{
    Estimator estimator;
    Estimate estimate;
    if (!estimator_init(&estimator, settings, sums, arena, error))
        return NULL;
    counts_keep_model_bands(&estimator.counts, &sums->header, settings, NULL);
    if (estimator_run(&estimator, sums, 0, &estimate, error) != OUTCOME_DONE)
        return NULL;
    if (estimator_check_rank(&estimator, error))
        return estimate.covariance;
    error_prefix(error, "%s: noise", sums->header.origin);
    return NULL;
}

bool failed_groups_add(FailedGroups *failed, const SumsHeader *header, const Log *log, Error *error)
{
    if (++failed->count == header->groups) {
        if (header->groups > 1)
            error_prefix(error, "no group has a result");
        return false;
    }
    if (failed->count <= MOST_WARNINGS)
        log_say(log, LEVEL_WARNING, "%s; its result is NaN%s", error->text,
                failed->count == MOST_WARNINGS ? " (further such groups are not named)" : "");
    *error = (Error){0};
    return true;
}
