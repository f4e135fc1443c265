// Robust sums: those of the pixels that lie nearest to their own mean, by their own covariance.
#pragma once

#include "engine/sums/accumulate.h"

// The memory that trimming these sums takes, beside the sums.
Reserve trim_reserve(const Context *context, const SumsHeader *header);

// Replaces the moments that the accumulator has made, which are of all valid pixels, with those of the pixels
// kept.
bool trim_sums(const Accumulator *accumulator, ProgressSpan span, Error *error);
