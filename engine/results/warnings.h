// The warnings about a result that is odd, but is not refused.
#pragma once

#include "engine/context.h"

enum { MOST_NAMED_GROUPS = 8 };

// The groups that have enough pixels for a covariance, but not for its full rank.
typedef struct {
    int64_t count;
    int64_t ids[MOST_NAMED_GROUPS]; // of the first
} ThinGroups;

void thin_groups_add(ThinGroups *thin, int64_t id);

// Says what is odd about a finished result: dead bands, bands that cost most pixels, too few pixels.
// `counts` is of all the parts, and `count` of the pixels used.
void warn_about(const Context *context, const Sums *sums, const PixelCounts *counts, int64_t count,
                const ThinGroups *thin);
// The same, for sums that hold all their groups.
bool warn_about_sums(const Context *context, const Sums *sums, Error *error);

// These two give single warnings of warn_about. `outcome` says what becomes of a dead band.
void warn_of_dead_bands(const Log *log, const SumsHeader *header, const PixelCounts *counts,
                        const char *outcome);
void warn_of_costly_bands(const Context *context, const SumsHeader *header, const PixelCounts *counts,
                          int64_t count);

// Returns the words that follow "check" in a message, for what can have made values invalid under these
// settings.
const char *validity_advice(const Settings *settings);

// Says, once in a run, that a result is in stored units although its cube has a scale.
void note_stored_units(Context *context, const SumsHeader *header);
