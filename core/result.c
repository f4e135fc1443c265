#include "core/result.h"

#include <stddef.h>

const char *const noise_names[] = {"none", "lowerright", "lowerleft", "right", "lower", NULL};
const char *const matrix_names[] = {"covariance", "correlation", "inverse", NULL};
