#include "engine/results/singular.h"

#include <inttypes.h>
#include <stdio.h>

// Sums of differences do not hold the size of the values. It is taken to be this many deviations of the
// noise.
#define ASSUMED_SIGNAL_TO_NOISE 30

static bool is_assumed(const SumsHeader *header)
{
    return header->storage == STORAGE_UNKNOWN || header->noise != NOISE_NONE;
}

// Rounding follows the stored values, so an offset that scaling has added does not count.
static double band_size(const Estimator *estimator, int64_t band)
{
    const SumsHeader *header = estimator->header;
    const double deviation = sqrt(estimator->covariance[band * header->bands + band]);
    if (header->noise != NOISE_NONE)
        return ASSUMED_SIGNAL_TO_NOISE * deviation;
    const double offset = estimator->scaled ? header->offsets[band] / header->scale_factor : 0;
    return hypot(estimator->mean[band] - offset, deviation);
}

Rounding singular_rounding(const Estimator *estimator)
{
    static const double units[] = {[STORAGE_INTEGER] = 0,
                                   [STORAGE_FLOAT64] = 0x1p-53,
                                   [STORAGE_UNKNOWN] = 0x1p-24,
                                   [STORAGE_FLOAT32] = 0x1p-24};
    const SumsHeader *header = estimator->header;
    for (int64_t band = 0; band < header->bands; band++)
        estimator->sizes[band] = band_size(estimator, band);
    return (Rounding){units[header->storage], estimator->sizes, is_assumed(header)};
}

bool singular_rank(const Estimator *estimator, const double *covariance, RoundedRank *rank, Error *error)
{
    return rounding_rank(covariance, estimator->header->bands, singular_rounding(estimator), rank, error);
}

bool singular_check(const Estimator *estimator, const double *covariance, const char *name, Error *error)
{
    RoundedRank rank;
    if (!singular_rank(estimator, covariance, &rank, error))
        return false;
    const int64_t components = estimator_components(estimator);
    if (rank.rank == rank.size || (components && rank.rank >= components))
        return true;
    const SumsHeader *header = estimator->header;
    char cure[100];
    if (rank.shrinkage > 0)
        snprintf(cure, sizeof cure, "use %s⟦--shrinkage 1e%.0f⟧, or fewer ⟦--bands⟧",
                 estimator->for_detector ? "⟦-k⟧ with that rank or less, " : "",
                 log10(fmax(rank.shrinkage, 10 * estimator->settings->shrinkage)));
    else
        snprintf(cure, sizeof cure,
                 "leave out with ⟦--bands⟧ those that hardly vary, such as band ⟨%" PRId64 "⟩",
                 header->source_bands[rank.coarsest_band] + 1);
    return FAIL(error, STATUS_FILE,
                "the %s %s singular to within the rounding of %s: rank %" PRId64 " of %" PRId64 " bands; %s",
                name, is_assumed(header) ? "may be" : "is",
                header->storage == STORAGE_FLOAT64 ? "float64" : "float32", rank.rank, rank.size, cure);
}
