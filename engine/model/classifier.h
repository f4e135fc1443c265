// Fits a classifier, which is one projection and one rule for all the groups of its sums.
#pragma once

#include "analysis/fit.h"
#include "engine/results/estimate.h"

bool classifier_check_sums(const SumsHeader *header, Error *error);
// The projection is in all the bands of the sums. The rule's arrays come from `arena`.
bool classifier_fit(const ModelKind *kind, const Estimator *estimator, const Sums *sums, Fitted *fitted,
                    Arena *arena, Error *error);
