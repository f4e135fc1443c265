#include "analysis/fit.h"

#define FIT_OF(id, name, ...) fit_##name,
Fit *const model_fits[] = {MODEL_KINDS(FIT_OF)};
