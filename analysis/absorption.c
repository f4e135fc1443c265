#include "analysis/absorption.h"

#include <math.h>

#define REACH 4.0 // in widths, where the Gaussian has fallen below 1e-19
#define TABLE_AIR_MASS 2.1
#define AMBIENT_METHANE 15000.0 // ppm m

enum { DEPTH_LEVEL = 4 }; // the level that gives the optical depth

void absorption_in_band(const RadianceTable *table, double centre, double fwhm, double logs[GAS_LEVELS])
{
    // The weights need not sum to 1, as a common factor cancels.
    double radiances[GAS_LEVELS] = {0};
    int64_t first = 0;
    for (int64_t step = table->samples; step; step /= 2)
        if (first + step < table->samples && table->wavelengths[first + step] < centre - (REACH + 1) * fwhm)
            first += step;
    for (int64_t sample = first; sample < table->samples; sample++) {
        const double offset = (table->wavelengths[sample] - centre) / fwhm;
        if (offset > REACH)
            break;
        if (offset < -REACH)
            continue;
        const double weight = exp(-4 * M_LN2 * offset * offset);
        for (int64_t level = 0; level < GAS_LEVELS; level++)
            radiances[level] += weight * table->radiances[sample * GAS_LEVELS + level];
    }
    for (int64_t level = 0; level < GAS_LEVELS; level++)
        logs[level] = log(radiances[level] / radiances[0]);
}

double absorption_slope(const double logs[GAS_LEVELS])
{
    double mean = 0, covariance = 0, variance = 0;
    for (int64_t level = 0; level < GAS_LEVELS; level++)
        mean += GAS_ENHANCEMENTS[level] / GAS_LEVELS;
    for (int64_t level = 0; level < GAS_LEVELS; level++) {
        const double offset = GAS_ENHANCEMENTS[level] - mean;
        covariance += offset * logs[level];
        variance += offset * offset;
    }
    return 1e5 * covariance / variance;
}

// The longer path also crosses more of the air's own methane, which saturates the lines. So merely scaling
// the absorption would overshoot.
void absorption_set_air_mass(const RadianceTable *table, double air_mass)
{
    for (int64_t sample = 0; sample < table->samples; sample++) {
        double *radiances = table->radiances + sample * GAS_LEVELS;
        const double depth = log(radiances[0] / radiances[DEPTH_LEVEL]) / GAS_ENHANCEMENTS[DEPTH_LEVEL];
        for (int level = 0; isfinite(depth) && level < GAS_LEVELS; level++)
            radiances[level] *=
                exp(-depth * (air_mass / TABLE_AIR_MASS - 1) * (GAS_ENHANCEMENTS[level] + AMBIENT_METHANE));
    }
}
