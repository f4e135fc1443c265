// The spectral angle mapper: the angle between a pixel and the target. It needs no statistics.
#include "analysis/fit.h"

#include <cblas.h>

bool fit_sam(const Background *background, Fitted *fitted, Error *error)
{
    const Projection *projection = &fitted->projection;
    const int bands = (int)background->bands;
    for (int band = 0; band < bands; band++) {
        const bool live = !isnan(background->mean[band]);
        projection->mean[band] = 0;
        projection->weights[band] = live;
        projection->directions[band] = live ? background->target[band] : 0;
    }
    const double length = cblas_dnrm2(bands, projection->directions, 1);
    if (!isnormal(length))
        return FAIL(error, STATUS_FILE, "the target is 0 or too large for float64; give another ⟦--target⟧");
    cblas_dscal(bands, 1 / length, projection->directions, 1);
    return true;
}
