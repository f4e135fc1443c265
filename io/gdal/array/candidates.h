// Chooses the array that is meant among those of a file. Start from `Candidates candidates = {0}`.
#pragma once

#include "io/common/axes.h"

typedef struct {
    const void *best;
    int merit, ties;
    char list[MESSAGE_BYTES / 2]; // of all that were offered
} Candidates;

// `merit` is 0 for an array that cannot be meant.
void candidates_offer(Candidates *candidates, const void *array, int merit, const char *name,
                      const ArrayShape *shape);
// Returns the array of the highest merit. If there is none or a tie, it returns NULL with an error that lists
// the choices.
const void *candidates_choose(const Candidates *candidates, const char *path, const SourceHints *hints,
                              Error *error);

// Appends to a list with commas, as far as it has room.
void list_append(char *list, size_t room, const char *item);
