// The spectral angle mapper: the angle between a pixel and the target. It needs no statistics.
#include "analysis/fit.h"

#include <cblas.h>

bool fit_sam(const Background *background, Fitted *fitted, Error *error)
{
    const Projection *projection = &fitted->projection;
    const int bands = (int)background->bands;
    for (int band = 0; band < bands; band++) {
        projection->mean[band] = 0;
        projection->weights[band] = !isnan(background->mean[band]);
    }
    for (int64_t at = 0; at < background->target_count * bands; at += bands) {
        double *direction = projection->directions + at;
        for (int band = 0; band < bands; band++)
            direction[band] = isnan(background->mean[band]) ? 0 : background->targets[at + band];
        const double length = cblas_dnrm2(bands, direction, 1);
        if (!isnormal(length))
            return FAIL(error, STATUS_FILE,
                        "a target is 0 or too large for float64; give another ⟦--target⟧");
        cblas_dscal(bands, 1 / length, direction, 1);
    }
    return true;
}
