// The RX detector of anomalies: |W z|^2.
#include "analysis/whitening.h"

bool fit_rx(const Background *background, Fitted *fitted, Error *error)
{
    Whitening whitening;
    if (!whitening_find(&whitening, background, error))
        return false;
    whitening_store(&whitening, fitted->projection.weights);
    centre_on_mean(background, &fitted->projection);
    return true;
}
