// Matched filters for a gas that absorbs, on one group of radiance pixels. docs/plumes.md has the formulae.
#pragma once

#include "analysis/gas_pixels.h"
#include "core/gas.h"

// With fewer pixels for each band, one pixel has so much weight in the covariance that over a tenth of its
// gas is taken for background.
enum { GAS_LEAST_PIXELS_PER_BAND = 3 };

typedef struct {
    GasFilterKind kind;
    int64_t iterations; // of GAS_SPARSE
    bool albedo;
    double shrinkage;
    bool chooses_shrinkage;
    bool allows_thin;         // a group may have fewer than GAS_LEAST_PIXELS_PER_BAND
    const double *absorption; // the unit absorption k of each band
    const BandNoise *noise;   // for GAS_CLASSIC, or NULL
    double rounding;          // the relative error of a stored value
    // This is asked between iterations whether to go on, and sets the error if not. It may be NULL.
    bool (*go_on)(void *user, Error *error);
    void *user;
} GasFilter;

// Each map is indexed by a pixel's number. Those that the filter does not make may be NULL.
typedef struct {
    float *enhancement; // in ppm m
    float *albedo, *uncertainty, *sensitivity;
} GasMaps;

// Maps one group. Too few pixels or a singular covariance is STATUS_FILE. The maps must start as NaN. Pixels
// with wild values (see gas_pixels_drop_wild) are taken out of `pixels`.
bool gas_filter_run(const GasFilter *filter, GasPixels *pixels, const GasMaps *maps, GasSummary *summary,
                    Error *error);

// Returns the most memory that gas_filter_run allocates.
int64_t gas_filter_bytes(int64_t bands, int64_t pixels);
