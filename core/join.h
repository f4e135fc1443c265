// Joins sums, whether they come from cubes, shards, ranks, checkpoints or the library's handles. First come
// the header and the coverage, which say whether they may be joined, and then the moments.
#pragma once

#include "core/sums.h"

// The first header is copied. A later one must agree with it, and adds its groups.
bool join_header(Sums *into, const SumsHeader *header, Error *error);
// hsicov 1.0 missed the wavelengths or the scale of some products, so its sums lack them. These take them
// from another header of the same cube. The first only points to them, and returns whether it took any.
bool header_complete(SumsHeader *header, const SumsHeader *other);
bool join_metadata(Sums *into, const SumsHeader *other, Error *error);
// If the two are shards of one cube, each takes what it lacks from the other. Sets `header` to the one to
// join for `from`.
bool join_reconcile(Sums *into, const Sums *from, SumsHeader *header, Error *error);
// Whether every part of the sums is of the cube with this identity.
bool sums_are_of(const Sums *sums, uint64_t identity);

// Whether parts with `more` pixels, from the file `origin`, can be added.
bool join_check_pixels(const Sums *into, int64_t more, const char *origin, Error *error);
// The coverage of the next lines of the same cube.
void join_lines(Coverage *into, const Coverage *from);

// Moments to be added to others. They are in memory, or else `read` gives them by rising group.
typedef struct {
    const int64_t *ids;
    int64_t groups;
    bool exact;
    const Moments *moments;
    bool (*read)(const void *user, int64_t group, Moments *moments, Error *error);
    const void *user;
} Addend;

// Adds to each group that `into` holds the moments of the addend's group with the same id, if it has one.
bool join_moments(Sums *into, Addend from, Error *error);

// Both steps, for sums that hold all their groups. `into` is left as it was if they cannot be joined. The
// time does not grow with the parts that it already has.
bool join_sums(Sums *into, const Sums *from, Error *error);
