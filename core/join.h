// Joins sums, whether they come from cubes, shards, ranks, checkpoints or the library's handles. First come
// the header and the coverage, which say whether they may be joined, and then the moments.
#pragma once

#include "core/sums.h"

bool class_names_copy(ClassNames *copy, ClassNames names, Arena *arena, Error *error);
bool header_copy(SumsHeader *copy, const SumsHeader *header, Arena *arena, Error *error);

// The first header is copied. A later one must agree with it, and adds its groups. If it has another scale,
// `into` becomes the sums of scaled values.
bool join_header(Sums *into, const SumsHeader *header, Error *error);
// Sums that were trimmed join no others, as each would have lost the pixels that lie far out in it alone.
bool join_check_trim(const SumsHeader *own, const SumsHeader *header, Error *error);

// Fails if `more` pixels, from the file `origin`, would take the sums past MAX_PIXELS.
bool join_check_pixels(const Sums *into, int64_t more, const char *origin, Error *error);
// Extends `into` by the coverage of the next lines of the same cube.
void join_lines(Coverage *into, const Coverage *from);

// Moments to be added to others. They are in memory, or else `read` gives them by rising group.
typedef struct {
    const int64_t *ids;
    int64_t groups;
    bool exact;
    const Moments *moments;
    bool (*read)(const void *user, int64_t group, Moments *moments, Error *error);
    const void *user;
    const Scaling *scaling; // of their stored values; NULL if they are in the units of the others already
} Addend;

// Adds to each group that `into` holds the moments of the addend's group with the same id, if it has one.
bool join_moments(Sums *into, Addend from, Error *error);

// Joins the headers and the moments of sums that hold all their groups. `into` is left as it was if they
// cannot be joined. The time does not grow with the parts that it already has.
bool join_sums(Sums *into, const Sums *from, Error *error);
