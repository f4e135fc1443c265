#include "core/settings.h"

#include <stddef.h>

const char *const kernel_names[] = {"auto", "plain", "avx2", "avx512", "amx", "blas", NULL};
const char *const noise_names[] = {"none", "lowerright", "lowerleft", "right", "lower", "regression", NULL};
const char *const matrix_names[] = {"covariance", "correlation", "inverse", NULL};
const char *const filter_names[] = {"sparse", "classic", "lognormal", "survey", NULL};
const char *const grouping_names[] = {"none", "classes", "columns", NULL};

bool settings_choose_band(const Settings *settings, int64_t band, double wavelength)
{
    // A wavelength kept in micrometres or as float32 may miss the end of its interval by a rounding.
    const double slack = 1 + 1e-7;
    bool listed = !settings->bands.count, within = !settings->wavelengths.count;
    for (int64_t i = 0; !listed && i < settings->bands.count; i++)
        listed = band + 1 >= settings->bands.ranges[i].first && band + 1 <= settings->bands.ranges[i].last;
    for (int64_t i = 0; !within && i < settings->wavelengths.count; i++)
        within = wavelength * slack >= settings->wavelengths.intervals[i].low &&
                 wavelength <= settings->wavelengths.intervals[i].high * slack;
    return listed && within;
}
